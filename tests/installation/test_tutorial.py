"""The first tutorial, followed with nothing of tfgen but its wheel."""

import os

from tests.docs.pages import FIRST_TUTORIAL, Reader, tensorflow_as_python3
from tests.support.programs import PROGRAMS, private_network


def test_a_script_goes_from_the_laptop_to_a_nightly_pipeline(live, environment, archives, tmp_path):
    own = tensorflow_as_python3(tmp_path)
    environment.install(f"{archives['wheel']}[cluster]")
    folders = own, environment.folder / "bin", PROGRAMS / "bin", os.defpath
    reader = Reader(tmp_path, PATH=os.pathsep.join(map(str, folders)))
    text = FIRST_TUTORIAL.read_text("utf-8")
    local, heading, remote = text.partition("## Run it on a cluster")
    assert heading

    reader.follow(local, private_network())
    # The test cluster has no package index, and its TensorFlow has tf_keras already.
    reader.type("sed -i /requirements:/d job.yaml")
    reader.follow(remote)
