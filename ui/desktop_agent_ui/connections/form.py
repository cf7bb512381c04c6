"""The form in which a connection is made or changed."""

import re
from contextlib import suppress

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QLineEdit, QWidget

from desktop_agent.cancel import Cancel
from desktop_agent.connections.fields import field_names, fields_of, url_of
from desktop_agent.connections.kinds import KINDS
from desktop_agent.connections.secrets import found_in
from desktop_agent.problems import Problem
from desktop_agent.settings import Connection, Privacy
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.connections.trial import ConnectionTrial
from desktop_agent_ui.controls import STRETCH, button, column, frame, paragraph, row, say, scrolling
from desktop_agent_ui.messages import tell
from desktop_agent_ui.views.form import FormPage

# Each field's label and hint, in the form's order.
FIELDS = {
    "host": ("Server", "Its name, or paste a whole address"),
    "port": ("Port", ""),
    "instance": ("Instance", "Optional"),
    "database": ("Database", ""),
    "catalog": ("Catalog", ""),
    "dataset": ("Dataset", ""),
    "schema": ("Schema", "Optional"),
    "folder": ("Folder", "Optional"),
    "endpoint": ("Endpoint", "Empty for Amazon's own"),
    "region": ("Region", "Such as eu-west-1"),
    "warehouse": ("Warehouse", "Optional"),
    "role": ("Role", "Optional"),
    "http_path": ("HTTP path", "/sql/1.0/warehouses/…"),
    "keyfile": ("Key file", "The path of a service account's JSON file"),
    "location": ("Location", "Optional"),
    "max_gb": ("Most GB billed", "100 for each query"),
    "user": ("User", ""),
}
HOSTS = {
    "s3": "The bucket",
    "snowflake": "The account, such as org-name",
    "bigquery": "The project",
}
SECRETS = {"s3": "The secret key", "databricks": "An access token"}
TLS = {
    "": "Verified, unless the server is on this computer",
    "verify": "Always verified",
    "encrypt": "Encrypted, but any certificate is taken",
    "off": "Not required",
}
IN_MEMORY = (
    "This computer has no keychain to use, and a password is never written to a file. It is kept "
    "until you quit. For schedules, name a variable that holds it."
)


class ConnectionForm(QDialog):
    # It carries the connection's name.
    saved = Signal(str)

    def __init__(self, parent: QWidget, backend: Backend, former: Connection | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Connection")
        self._backend = backend
        self._former = former
        self._owner = parent
        own = former or Connection("", "")
        form = self._form = FormPage()
        self._kind = form.choice("Kind", "postgresql", {k: v.title for k, v in KINDS.items()})
        self._name = form.text("Name", own.name, "What tasks call it, such as books")
        self._fields = {name: form.text(label, "", hint) for name, (label, hint) in FIELDS.items()}
        self._password = form.text("Password", "", "")
        self._password.setEchoMode(QLineEdit.EchoMode.Password)
        self._variable = form.text("Or its variable", own.password_env, "Optional")
        self._tls = form.choice("TLS", "", TLS)
        self._fields["ca"] = form.text("Authority", "", "Optional: your company's certificate file")
        self._private = QCheckBox("Structure only: no task with it shows the model a value")
        self._private.setChecked(own.privacy == "structure")
        self._private.setMinimumHeight(31)
        form.add("Privacy", row(self._private))
        closed = Cancel()
        self.finished.connect(lambda: run_in_background(backend, closed.set))
        trial = ConnectionTrial(backend, "this connection", closed, self._chosen)
        self._problem = paragraph(role="error")
        self._problem.hide()
        self._save = button("Save", self._store, "primary", "Save the connection")
        buttons = row(trial.button, STRETCH, button("Cancel", self.reject), self._save)
        footer = frame(column(trial, self._problem, buttons, margins=(20, 12, 20, 14)), "footer")
        self.setLayout(column(scrolling(column(form, STRETCH)), footer, gap=0))
        self._save.setDefault(True)
        self.resize(620, 590)
        self._kind.currentIndexChanged.connect(self._show_fields)
        self._fields["host"].textEdited.connect(self._take_pasted)
        self.fill(own.url, "")

    def fill(self, url: str, password: str) -> None:
        with suppress(Problem):
            kind, fields = fields_of(url)
            self._kind.setCurrentIndex(self._kind.findData(kind))
            self._tls.setCurrentIndex(self._tls.findData(fields.get("tls", "")))
            for name, field in self._fields.items():
                field.setText(fields.get(name, ""))
            first = fields.get(KINDS[kind].path[0] if KINDS[kind].path else "host", "")
            self._name.setText(self._name.text() or re.sub(r"[^\w-]", "_", first))
        self._password.setText(password)
        self._show_fields()

    def _take_pasted(self, text: str) -> None:
        if re.search(r"://.*[/@].", text):
            found = found_in(text)
            self.fill(found.url if found else text, found.password if found else "")

    def _show_fields(self) -> None:
        kind = self._kind.currentData()
        names = field_names(kind)
        for name, field in (*self._fields.items(), ("tls", self._tls)):
            self._form.show_row(field, name in names)
        for field in (self._password, self._variable):
            self._form.show_row(field, "keyfile" not in names)
        self._fields["host"].setPlaceholderText(HOSTS.get(kind, FIELDS["host"][1]))
        self._fields["port"].setPlaceholderText(str(KINDS[kind].port))
        self._fields["user"].setPlaceholderText("The access key" * (kind == "s3"))
        usual = SECRETS.get(kind, "It is kept in this computer's keychain")
        self._password.setPlaceholderText(
            "Type it again if you change the address" if self._former else usual
        )

    def _chosen(self) -> tuple[Connection, str | None]:
        fields = {name: field.text() for name, field in self._fields.items()}
        kind, former = self._kind.currentData(), self._former
        url = url_of(kind, fields | {"tls": self._tls.currentData()})
        # One address has several spellings, and its password belongs to the one that was saved.
        url = former.url if former and url_of(*fields_of(former.url)) == url else url
        privacy: Privacy = "structure" if self._private.isChecked() else "full"
        chosen = Connection(self._name.text().strip(), url, self._variable.text().strip(), privacy)
        return chosen, self._password.text() or None

    def _store(self) -> None:
        backend, (chosen, password) = self._backend, self._chosen()
        former = self._former.name if self._former else ""

        def store() -> tuple[bool, tuple[Connection, ...]]:
            connections = backend.service.connections
            return connections.save(chosen, password, former), connections.all()

        def stored(outcome: tuple[bool, tuple[Connection, ...]]) -> None:
            backend.change(replace(backend.settings, connections=outcome[1]))
            self.accept()
            self.saved.emit(chosen.name)
            if not outcome[0]:
                tell(self._owner, "The password is kept in memory only", IN_MEMORY)

        self._save.setEnabled(False)
        run_in_background(
            self,
            store,
            stored,
            lambda problem: say(self._problem, str(problem)),
            lambda: self._save.setEnabled(True),
        )
