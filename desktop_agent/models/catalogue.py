"""The models that the app offers to download, and which file a built-in choice means."""

from pathlib import Path

from msgspec import Struct

from desktop_agent.models.providers import BUILT_IN
from desktop_agent.problems import Problem
from desktop_agent.settings import Places

GB = 10**9
FILE_CONTEXT = 8192


class Offer(Struct, frozen=True):
    name: str
    label: str
    summary: str
    repository: str
    file: str
    # Rounded, for the person. A download goes by the size and the checksum that the hub gives.
    gigabytes: float
    # What the computer should have, with room for the sandbox and other programs.
    memory_gigabytes: int
    context_tokens: int
    licence: str = "Apache 2.0"

    @property
    def model_name(self) -> str:
        return f"{BUILT_IN}/{self.name}"

    @property
    def terms(self) -> str:
        """What a person should know before agreeing to the download."""
        return f"{self.gigabytes} GB · for {self.memory_gigabytes} GB of memory · {self.licence}"

    def path(self, places: Places) -> Path:
        return places.cache / "models" / self.file

    def parts(self, places: Places) -> list[Path]:
        """What an unfinished download has left."""
        return list(self.path(places).parent.glob(f"{self.file}.*.part"))


# In order of preference, which weighs the wait for a download and for a reply against quality.
OFFERS = (
    Offer(
        "qwen3-4b",
        "Qwen3 4B Instruct",
        "Suits most computers.",
        "unsloth/Qwen3-4B-Instruct-2507-GGUF",
        "Qwen3-4B-Instruct-2507-Q4_K_M.gguf",
        gigabytes=2.5,
        memory_gigabytes=8,
        context_tokens=8192,
    ),
    Offer(
        "qwen3-30b",
        "Qwen3 30B-A3B Instruct",
        "For longer tasks, on a computer with plenty of memory.",
        "unsloth/Qwen3-30B-A3B-Instruct-2507-GGUF",
        "Qwen3-30B-A3B-Instruct-2507-Q4_K_M.gguf",
        gigabytes=18.6,
        memory_gigabytes=32,
        context_tokens=32_768,
    ),
    Offer(
        "smollm2-1.7b",
        "SmolLM2 1.7B Instruct",
        "For simple questions, on a computer with little memory.",
        "HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF",
        "smollm2-1.7b-instruct-q4_k_m.gguf",
        gigabytes=1.1,
        memory_gigabytes=4,
        context_tokens=4096,
    ),
)


def memory_gigabytes() -> float:
    import psutil

    return psutil.virtual_memory().total / GB


def fits(offer: Offer) -> bool:
    # The system keeps some of what is installed to itself.
    return memory_gigabytes() >= offer.memory_gigabytes * 0.9


def recommended() -> Offer:
    return next(filter(fits, OFFERS), OFFERS[-1])


def offer_named(name: str, places: Places) -> Offer:
    """The offer of that name. `built-in` means one that is downloaded, or the recommended one."""
    if name == BUILT_IN:
        choices = (recommended(), *OFFERS)
        return next((offer for offer in choices if offer.path(places).is_file()), choices[0])
    for offer in OFFERS:
        if name in (offer.name, offer.model_name):
            return offer
    names = ", ".join(offer.name for offer in OFFERS)
    raise Problem(f"No built-in model is called {name!r}.", f"Choose one of {names}.")


def locate(name: str, places: Places) -> tuple[Path, int]:
    """The file that a built-in choice means, and its usual context size."""
    if name.lower().endswith(".gguf"):
        return _model_file(Path(name).expanduser().resolve()), FILE_CONTEXT
    offer = offer_named(name, places)
    if not offer.path(places).is_file():
        raise Problem(
            f"The built-in model, {offer.label} ({offer.gigabytes} GB), is not downloaded yet.",
            f"Download it in Settings, or run: desktop-agent model download {offer.name}",
        )
    return offer.path(places), offer.context_tokens


def _model_file(file: Path) -> Path:
    try:
        with file.open("rb") as opened:
            mark = opened.read(4)
    except OSError as error:
        raise Problem(
            f"The model file {file} cannot be read: {error.strerror}.", "Check its path."
        ) from error
    if mark != b"GGUF":
        raise Problem(
            f"{file} is not a GGUF model, whatever its name says.",
            "Download it again, or choose another file.",
        )
    return file
