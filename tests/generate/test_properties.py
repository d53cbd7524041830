from hypothesis import given, settings

from tests.generate.strategies import specs
from tests.support.jobs import as_job_file, generated
from tests.support.operator import refusals
from tfgen.findings import InputError

RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}


def test_the_api_server_admits_whatever_tfgen_accepts(cluster):
    open_namespace, closed_namespace = cluster.namespace(), cluster.namespace(labels=RESTRICTED)
    accepted = []

    @settings(max_examples=200)
    @given(specs)
    def check(spec):
        namespace = closed_namespace if "security" in spec else open_namespace
        try:
            manifests = generated(
                text=as_job_file(spec), settings=[f"metadata.namespace={namespace}"]
            )
        except InputError as error:
            assert all(finding.rule != "jsonnet-error" for finding in error.findings)
            return
        accepted.append(spec)
        assert refusals(cluster, manifests.objects) == []

    check()
    assert len(accepted) >= 80
