from PySide6.QtWidgets import QDialog, QTreeWidget

from tests.connections.servers import PASSWORD, VARIABLE
from tests.marks import only_on_linux
from tests.scripted import answer, code

# Its PostgreSQL server is set up with Linux's tools.
pytestmark = only_on_linux


def test_a_connection_is_made_tested_and_used_with_no_folder(person, postgresql, model, service):
    composer = person.window.composer
    person.pick(composer.connections_chip, "Set up a connection")
    person.click("Add a connection…")
    for name, text in {
        "Name": "books",
        "Server": "127.0.0.1",
        "Port": str(postgresql.port),
        "Database": "books",
        "User": "owner",
        "Or its variable": VARIABLE,
    }.items():
        person.fill(name, text)
    person.click("Test this connection")
    person.sees("This account could change data")
    person.click("Save the connection")
    person.until(lambda: person.buttons("Test books"))
    person.one(QDialog).reject()

    person.pick(composer.connections_chip, "books")

    person.until(lambda: person.window.task.has_no_folder)
    tree = person.named("Tables of the connections", QTreeWidget)
    tables = [tree.topLevelItem(0).child(n) for n in range(tree.topLevelItem(0).childCount())]
    orders = next(table for table in tables if table.text(0) == "orders")
    orders.setExpanded(True)
    assert [orders.child(n).text(0) for n in range(2)] == ["id (key)", "customer_id → customers"]
    query = "-- connection: books\nSELECT sum(amount) AS total FROM orders"
    model.say(code(query, language="sql"), answer("The total is 6,777.87."))
    person.ask("What did we sell?")
    person.sees("Ran 1 query on books, which gave 1 row")


def test_a_request_with_a_password_is_not_sent_and_becomes_a_connection(
    person, postgresql, model, service, folder, places
):
    person.window.choose_folder(folder)
    address = postgresql.url("reader")
    person.window.composer.offer(f'Count the orders in {address}, password: "{PASSWORD}"')

    person.click("Run")
    person.sees("Your request seems to hold a password")
    person.click("Make a connection…")
    person.click("Save the connection")
    person.sees("The password is kept in memory only")
    person.click("OK")

    assert not model.requests
    assert person.window.task.connections == ("books",)
    model.say(code("len(read_sql('SELECT id FROM orders', 'books')) * 111"), answer("Counted."))
    person.click("Run")
    person.wait_for_the_end()
    assert "444" in model.last_told()
    stored = b"".join(file.read_bytes() for file in places.data.rglob("*") if file.is_file())
    assert "Plan7ed" not in model.everything_sent()
    assert b"Plan7ed" not in stored
