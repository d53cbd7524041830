local labels = import '../util/labels.libsonnet';
local merge = import '../util/merge.libsonnet';
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';

local hashAnnotation = 'tfgen.dev/hash';
local sweepLabel = 'tfgen.dev/sweep';

local unhashed(metadata) =
  local name = values.get(metadata, 'name', std.rstripChars(values.get(metadata, 'generateName', ''), '-'));
  local suffix = '-' + values.dig(metadata, ['annotations', hashAnnotation], '');
  if suffix != '-' && std.endsWith(name, suffix) then name[:std.length(name) - std.length(suffix)] else name;

local hashed(metadata, content) =
  local hash = values.digest(content);
  merge(metadata, { name: unhashed(metadata) + '-' + hash, annotations: { [hashAnnotation]: hash } });

{
  // What companions are named after: the name without its hash, or the sweep's name.
  baseName(job):: values.dig(job.metadata, ['labels', sweepLabel], unhashed(job.metadata)),

  isInSweep(job):: values.dig(job.metadata, ['labels', sweepLabel]) != null,

  isAfterStep(object):: values.dig(object.metadata, ['labels', 'tfgen.dev/after-step']) != null,

  // Ends the name in a hash of the job's spec and its preparation steps, so that each change
  // trains once more. Each step gets the hash of its own spec, and an `after` step that of its job
  // too, so that it follows each new training. Claims keep their names.
  // Apply it last. Suspending a job, or changing its labels, leaves its name alone.
  hashedName():: {
    local companions = if 'companions' in super then super.companions else {},
    local steps = [key for key in std.objectFields(companions) if companions[key].kind == 'Job'],
    local job = { metadata: earlier, spec: spec },
    local earlier = super.metadata,
    local spec = merge(super.spec, { runPolicy: { suspend: null } }),
    // A step that a mixin made is known by its key, since its labels wait for the job's metadata.
    local isAfter(key) = std.startsWith(key, 'then/') || (!std.startsWith(key, 'step/') && $.isAfterStep(companions[key])),
    local shared = { [key]: null for key in std.objectFields(labels.shared(job)) },
    local unlabelled(part) = if shared == {} then part else part { template: labels.onPod(part.template, shared) },
    local roles = pods.specs(spec),
    local training = [pods.withSpecs(spec, { [key]: unlabelled(roles[key]) for key in std.objectFields(roles) })]
                     + [unlabelled(companions[key].spec) for key in steps if !isAfter(key)],
    // The jobs of a sweep share their steps.
    local followed = if $.isInSweep(self) then [] else training,
    local content(step) = if $.isAfterStep(step) then [step.spec] + followed else step.spec,
    metadata: hashed(super.metadata, training),
    companions:: companions + {
      [key]: companions[key] { metadata: hashed(super.metadata, content(companions[key])) }
      for key in steps
    },
  },

  // Labels the job, its pods and the companions that `objects` lists. Null removes a label.
  labels(changes)::
    local texts = values.texts(changes), passedOn = labels.passedOn(texts);
    { local earlier = super.metadata, metadata: labels.on({ metadata: earlier }, texts).metadata }
    + if passedOn == {} then {} else pods.edit(null, function(template) labels.onPod(template, passedOn)),

  // Sets the job's own { labels, annotations, namespace }. The operator copies none to the pods.
  metadata(fields):: pods.patchJob('metadata', {
    [name]: if std.isObject(fields[name]) then values.texts(fields[name]) else fields[name]
    for name in std.objectFields(fields)
  }),
}
