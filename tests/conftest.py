import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from levelscope.cli.main import main
from tests.shared import DATA

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of other people's files, which is not part of the project."""
    if not DATA.is_dir():
        (pytest.fail if os.environ.get("LEVELSCOPE_REQUIRE_DATA") else pytest.skip)("../shared/data is absent")
    return DATA


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def refused(self, *words):
        """Whether it was one message with these words, and exit 2."""
        errors = [line for line in self.err.splitlines() if line.startswith("error: ")]
        return self.status == 2 and not self.out and len(errors) == 1 and all(word in self.err for word in words)


@pytest.fixture
def cli(capsys):
    """Runs the command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as leaving:
            main([str(argument) for argument in arguments])
        return Ran(leaving.value.code or 0, *capsys.readouterr())

    return run
