"""Whether a step's service account may do what the step does, by the roles in the input."""

from collections.abc import Iterator

from tfgen.checks.embedded.step import CONDITIONS, WorkflowStep
from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.views import Manifest, Neighbours
from tfgen.documents import dig
from tfgen.phrases import closest, listed, quoted
from tfgen.workloads.kinds import KINDS

# By action: what kubectl asks of the API server on a first run.
_VERBS = {
    "create": ("create",),
    "apply": ("get", "create"),
    "get": ("get",),
    "delete": ("delete",),
    "patch": ("get", "patch"),
    "replace": ("get", "update"),
}
_BUILT_IN_ROLES = ("cluster-admin", "admin", "edit", "view")


@rule(
    "step-not-permitted",
    "warning",
    on="WorkflowStep",
    reason="A step acts as its service account. The input binds that account to roles, and none "
    "of them allows what the step does.",
    fix="Add the rule to the account's Role, in the namespace of the object.",
)
def not_permitted(step: WorkflowStep) -> Faults:
    workflow, target = step.workflow, step.target
    places = [step.at("serviceAccountName"), workflow.at("serviceAccountName")]
    place = next((each for each in places if dig(workflow.data, *each.path)), step.at("resource"))
    account = step.setting("serviceAccountName") or dig(workflow.spec, "serviceAccountName")
    account = account or ("default" if workflow.declares_all_parameters else None)
    if workflow.neighbours is None or not (account and target.kind and target.api_version):
        return
    if step.setting("executor") or dig(workflow.spec, "executor") or "{{" in target.kind:
        return
    home = workflow.namespace or ""
    namespace = str(dig(target.data, "metadata", "namespace") or home)
    rules = _rules(workflow.neighbours, str(account), home, "" if "{{" in namespace else namespace)
    if rules is None:
        return
    group, plural = target.api_version.rpartition("/")[0], _plural(target.kind)
    waits = any(map(step.resource.get, CONDITIONS))
    needed = dict.fromkeys((*_VERBS.get(str(step.action), ()), *(["get"] if waits else [])))
    absent = [verb for verb in needed if not any(_allows(r, group, plural, verb) for r in rules)]
    if absent:
        entry = f'{{apiGroups: ["{group}"], resources: [{plural}], verbs: [{", ".join(absent)}]}}'
        where = f" in {quoted(namespace)}" if namespace != home else ""
        yield place.fault(
            f"no role lets the account {quoted(account)} {listed(absent)} {plural}{where}",
            f"Add `{entry}` to the `rules` of a Role that is bound to it.",
        )


def _plural(kind: str) -> str:
    name = kind.lower()
    if kind in KINDS:
        return KINDS[kind].plural
    if name.endswith("y") and not name.endswith("ay"):
        return name[:-1] + "ies"
    return name + ("es" if name.endswith("ss") else "" if name.endswith("s") else "s")


def _rules(neighbours: Neighbours, account: str, home: str, namespace: str) -> list[Field] | None:
    """What the account may do in the namespace; None if the input does not tell."""
    bindings = [*neighbours.of_kind("RoleBinding"), *neighbours.of_kind("ClusterRoleBinding")]
    named = [(b, s) for b in bindings for s in b["subjects"] if _names(s, account)]
    if not named and not (bindings and neighbours.by_namespace("ServiceAccount", account)):
        return None
    rules: list[Field] = []
    for binding, subject in named:
        is_own = _may_be_equal(subject["namespace"].text or binding.namespace, home)
        applies = binding.kind != "RoleBinding" or _may_be_equal(binding.namespace, namespace)
        if applies and (is_own or subject["kind"].text != "ServiceAccount"):
            roles = list(_roles(binding))
            if not roles and not _is_dangling(binding):
                return None
            if any(role["aggregationRule"] for role in roles):
                return None
            rules += [each for role in roles for each in role["rules"]]
    return rules


def _names(subject: Field, account: str) -> bool:
    name = subject["name"].text
    if subject["kind"].text == "ServiceAccount":
        return name == account
    groups = ("system:serviceaccounts", "system:authenticated")
    return name.startswith(groups) or name.endswith(f":{account}")


def _may_be_equal(namespace: str, other: str) -> bool:
    return not namespace or not other or namespace == other


def _roles(binding: Manifest) -> Iterator[Manifest]:
    kind, name = (binding["roleRef"][key].text for key in ("kind", "name"))
    for namespace, roles in binding.neighbours.by_namespace(kind, name).items():
        if kind != "Role" or _may_be_equal(namespace, binding.namespace):
            yield from roles


def _is_dangling(binding: Manifest) -> bool:
    """Whether the role that it misses is in the input, with another name, kind or namespace."""
    name, neighbours = binding["roleRef"]["name"].text, binding.neighbours
    roles = [*neighbours.of_kind("Role"), *neighbours.of_kind("ClusterRole")]
    bindings = [*neighbours.of_kind("RoleBinding"), *neighbours.of_kind("ClusterRoleBinding")]
    bound = {role for each in bindings for role in _roles(each)}
    spare = [role.name for role in roles if role not in bound]
    return name not in _BUILT_IN_ROLES and closest(name, spare) is not None


def _allows(rule: Field, group: str, plural: str, verb: str) -> bool:
    asked = {"apiGroups": group, "resources": plural, "verbs": verb}
    return all({word, "*"} & {each.text for each in rule[key]} for key, word in asked.items())
