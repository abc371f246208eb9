"""Small datasets that are inspected in another process."""

import threading
from queue import SimpleQueue

import pytest

from leadline.pipeline import inspectors
from leadline.pipeline import scan as driver
from leadline.workspace import Workspace
from tests.support.files import write
from tests.support.pipeline import wait_until, write_shop

pytestmark = pytest.mark.slow


def findings(catalog, folder):
    with Workspace(str(catalog)) as workspace:
        result = workspace.scan(folder)
        assert not result.failures
        return {id_: workspace.dataset(id_).findings for id_ in result.datasets}


@pytest.mark.parametrize("dies", [False, True])
def test_the_findings_are_those_of_one_process(data, tmp_path, monkeypatch, dies):
    write_shop(data)
    write(data / "staff.csv", "id,mail\n1,ann@example.org\n\n2,bo@example.org\n3,cy@example.org\n")
    write(data / "nobody.csv", "id,phone\n")
    write(data / "letter.txt", "Write to ann@example.org about the order.")
    alone = findings(tmp_path / "alone", data)
    answers, ask, inspect = [], inspectors._ask, inspectors.Inspectors.inspect
    turn = threading.Lock()

    def counted(process, question):
        answers.append(ask(process, question))
        if dies:
            process.kill()
        return answers[-1]

    def other_process_first(self, *arguments):
        with turn:
            if not self._started:
                self.expect(1)
                wait_until(lambda: self._free.qsize() == 2)
            self._free = SimpleQueue()
            self._free.put(*self._started)
            return inspect(self, *arguments)

    monkeypatch.setattr(driver, "PROCESSES", 2)
    monkeypatch.setattr(driver, "MANY_COLUMNS", 0)
    monkeypatch.setattr(inspectors, "_COLUMNS_BEFORE_START", 0)
    monkeypatch.setattr(inspectors, "_ask", counted)
    monkeypatch.setattr(inspectors.Inspectors, "inspect", other_process_first)
    assert findings(tmp_path / "shared", data) == alone
    assert len(answers) == 1 + (0 if dies else len(alone))
