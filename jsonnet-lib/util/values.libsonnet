// Helpers on plain values, written to give the same result on every jsonnet engine.
local empties = [null, [], {}];
local child(object, field) = if std.isObject(object) && std.objectHas(object, field) then object[field];

{
  // The field, or `default` if it or its object is null or missing. Helm writes null maps.
  get(object, field, default=null)::
    if std.isObject(object) && std.objectHas(object, field) && object[field] != null
    then object[field]
    else default,

  dig(object, path, default=null)::
    local found = std.foldl(child, path, object);
    if found == null then default else found,

  without(object, fields)::
    { [field]: object[field] for field in std.objectFields(object) if !std.member(fields, field) },

  only(object, fields):: { [field]: object[field] for field in fields if std.objectHas(object, field) },

  // The object less its null fields.
  compact(object)::
    { [field]: object[field] for field in std.objectFields(object) if object[field] != null },

  // The object less its null and empty fields.
  filled(object)::
    { [field]: object[field] for field in std.objectFields(object) if !std.member(empties, object[field]) },

  // A role's setting on top of the job's. Unlike std.mergePatch, it keeps nulls for mixins to act on.
  overridden(shared, own)::
    if std.isObject(shared) && std.isObject(own)
    then shared + { [key]: $.overridden($.get(shared, key), own[key]) for key in std.objectFields(own) }
    else own,

  texts(object):: { [field]: $.text(object[field]) for field in std.objectFields(object) },

  // The same value, computed now and only once. The reference engine computes a field anew on every
  // use, so a chain of mixins would take exponential time. jrsonnet, which is told apart by how it
  // prints 0.1, remembers fields itself.
  local computed(value) =
    local type = std.type(value);
    // std.filter is native, and evaluates each item as it tests it.
    if type == 'object' then
      local pairs = [[key, computed(value[key])] for key in std.objectFieldsEx(value, false)];
      { [pair[0]]: pair[1] for pair in std.filter(function(pair) std.type(pair[1]) > '', pairs) }
    else if type == 'array' then std.filter(function(item) std.type(item) > '', [computed(item) for item in value])
    else value,
  once:: if std.toString(0.1) == '0.1' then function(value) value else computed,

  // Jsonnet 0.18, which Debian ships, has no std.all, std.any or std.sum.
  every(booleans):: !std.member(booleans, false),
  some(booleans):: std.member(booleans, true),
  sum(numbers):: std.foldl(function(total, number) total + number, numbers, 0),

  unique(items):: std.foldl(
    function(kept, item) if std.member(kept, item) then kept else kept + [item], items, []
  ),

  // The sum of mixins, skipping nulls.
  all(mixins):: std.foldl(function(sum, mixin) if mixin == null then sum else sum + mixin, mixins, {}),

  // The reference engine prints 0.1 as 0.10000000000000001, so find the shortest exact decimal.
  local decimal(number, places=1) =
    local scale = std.pow(10, places), digits = std.floor(number * scale + 0.5);
    if digits >= 1e16 then std.toString(number)
    // Not `!=`, which jrsonnet takes as "not close".
    else if digits / scale < number || digits / scale > number then decimal(number, places + 1)
    else
      local bare = std.toString(digits);
      local padded = std.repeat('0', std.max(0, places + 1 - std.length(bare))) + bare;
      local point = std.length(padded) - places;
      padded[:point] + '.' + padded[point:],

  // A scalar as text. Null stays null, since it means "remove".
  text(value)::
    if std.isString(value) || value == null then value
    else if std.isNumber(value) && value > std.floor(value) then
      (if value < 0 then '-' else '') + decimal(std.abs(value))
    else
      assert std.isNumber(value) || std.isBoolean(value) : 'expected text, not ' + std.type(value);
      std.toString(value),

  // Seconds, from a number or from text such as '6h' or '1h30m'.
  seconds(duration)::
    local units = { d: 86400, h: 3600, m: 60, s: 1 };
    local step(state, character) =
      if std.objectHas(units, character)
      then { total: state.total + state.number * units[character], number: 0 }
      else state { number: state.number * 10 + std.parseInt(character) };
    if std.isString(duration) then
      local end = std.foldl(step, std.stringChars(duration), { total: 0, number: 0 });
      end.total + end.number
    else duration,

  // A digest of any value.
  digest(value)::
    local flat(item) =
      if std.isObject(item) then '{' + std.join('', [flat(key) + flat(item[key]) for key in std.objectFields(item)]) + '}'
      else if std.isArray(item) then '[' + std.join('', std.map(flat, item)) + ']'
      else if std.isString(item) then std.length(item) + '"' + item
      else $.text(item) + ';';
    std.md5(flat(value))[:8],
}
