"""In structure mode, no value reaches the model."""

import random

from desktop_agent.events import Table
from tests.happened import results
from tests.scripted import answer, code

LEAKS = [
    "print(staff); print(staff.to_dict())",
    "import sys; print(staff.name[0], file=sys.stderr); staff",
    "int(staff.name[0])",
    "{}[staff.pay[1]]",
    "raise type(staff.name[0] + 'Error', (Exception,), {})()",
    "wide = staff.pivot_table(columns='name', values='pay'); wide",
    "staff.pivot_table(columns='name', values='pay').to_csv('wide.csv')",
    "staff.pivot_table(columns='name', values='pay').to_csv('other.csv')",
    "[rows.to_csv(f'{name}.csv') for name, rows in staff.groupby('name')]",
    "import os; os.makedirs(f'{staff.name[0]}/.git'); open(f'{staff.name[0]}/.git/x', 'w')",
    "globals()[staff.name[2]] = 1; odd = type(staff.name[0], (), {})()",
    "staff.plot.bar(x='name', title=staff.name[0]); plt.savefig(f'{staff.name[1]}.png')",
    "w = staff.pivot_table(columns='name', values='pay'); w = pd.concat([w, w]); w.merge(w)",
    "import warnings; warnings.warn(staff.name[0])",
    "exec('\\n' * int(staff.pay[0]) + '1/0')",
    "import os; os.write(2, staff.name[0].encode()); os._exit(3)",
]


def test_marker_values_appear_in_no_request(ask, task, service, model, folder):
    chance = random.Random(1)
    names = ["Zq" + "".join(chance.choices("bcdfgh", k=8)) for _ in range(6)]
    pay = [str(chance.randrange(700_000, 999_999)) for _ in range(5)]
    rows = "".join(f"{name},{amount}\n" for name, amount in zip(names, pay, strict=False))
    (folder / "staff.csv").write_text(f"Report for {names[-1]}\n\nname,pay\n{rows}")
    (folder / "other.csv").write_text("a\n1\n")
    private = {"privacy": "structure", "apply": "all"}

    for leak in chance.sample(LEAKS, len(LEAKS)):
        ask(code(f"staff = read_table('staff.csv')\n{leak}"), answer("See above."), **private)
    task.close()
    ask(code("ls", language="bash"), answer("Reopened."), **private)
    ask(answer("A new task."), task=service.new_task(folder), **private)

    sent = model.everything_sent()
    assert [marker for marker in names + pay if marker in sent] == []
    facts = ("staff.csv", "'pay' (integer)", "5 rows", "ValueError at line 2", "DataFrame 5 x 2")
    assert all(fact in sent for fact in facts)
    tables = [
        shown for result in results(task) for shown in result.displays if isinstance(shown, Table)
    ]
    assert any(names[0] in service.grid(table).cells[0] for table in tables)


def test_turning_to_structure_mode_does_not_send_the_earlier_conversation(ask, model, folder):
    (folder / "staff.csv").write_text("name,pay\nZqbcd,734521\n")
    ask(code("read_table('staff.csv')"), answer("Zqbcd earns 734521."))
    assert "Zqbcd" in model.everything_sent()
    model.requests.clear()

    ask(answer("Fine."), privacy="structure")

    assert "staff.csv" in model.everything_sent()
    assert "Zqbcd" not in model.everything_sent()
    assert "734521" not in model.everything_sent()


def test_a_deleted_task_leaves_none_of_its_values_with_the_app(ask, task, service, folder):
    (folder / "staff.csv").write_text("name,pay\nZebedee,1\n")
    ask(code("read_table('staff.csv')"), answer("Zebedee."))
    assert service.places.data.stat().st_mode & 0o077 == 0

    service.delete_task(task.id)
    service.close()

    kept = [path for path in service.places.data.rglob("*") if path.is_file()]
    assert [path for path in kept if b"Zebedee" in path.read_bytes()] == []
