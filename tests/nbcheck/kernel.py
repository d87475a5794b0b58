"""Ask a notebook's kernel for the values of the checks in its prose."""

import ast
import json

from .prose import checks_in, passages

# Runs in the kernel. Whole numbers stay whole, and each value gets a tolerance.
_ENCODE = """(lambda np, json: lambda values, within: json.dumps({
    "values": [
        v if v is None or isinstance(v, int) else v.item() if isinstance(v, np.integer | np.bool_)
        else float(v) for v in np.array(values, dtype=object).ravel()
    ],
    "within": np.broadcast_to(np.ravel(within), np.array(values, dtype=object).size).tolist(),
}))(__import__("numpy"), __import__("json"))"""


def query(check):
    """An expression whose value is the check's answer, as JSON."""
    return f"{_ENCODE}(({check.code}), ({check.within or 0}))"


def decoded(result):
    """The answer in the kernel's reply to one expression."""
    if result["status"] != "ok":
        return {"error": f"{result['ename']}: {result['evalue']}"}
    return json.loads(ast.literal_eval(result["data"]["text/plain"]))


class Prose:
    """A notebook's passages. Each check is asked at its place on the page.

    One that uses a name not yet defined waits for the cell that defines it, so that an opening
    paragraph or an exercise can quote an input which the code sets further down.
    """

    def __init__(self, cells):
        self.passages = [each for index, cell in enumerate(cells) for each in passages(cell, index)]
        self._code = [index for index, cell in enumerate(cells) if cell["cell_type"] == "code"]
        self._waiting = [
            (passage, position, check)
            for passage in self.passages
            for position, check in enumerate(checks_in(passage.text))
        ]

    def ask(self, evaluate, after=-1):
        """Ask all that stands before the next code cell. `evaluate` takes named expressions."""
        limit = next((index for index in self._code if index > after), float("inf"))
        due = [entry for entry in self._waiting if entry[0].index < limit]
        if not due:
            return
        results = evaluate({str(key): query(check) for key, (*_, check) in enumerate(due)})
        unknown = []
        for key, (passage, position, check) in enumerate(due):
            passage.answers[position] = decoded(results[str(key)])
            if results[str(key)].get("ename") == "NameError":
                unknown.append((passage, position, check))
        self._waiting = unknown + self._waiting[len(due) :]
