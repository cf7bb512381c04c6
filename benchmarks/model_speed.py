"""How fast the built-in model reads and writes, beside a native build and with n-gram drafting.

    python -m benchmarks.model_speed FILE.gguf LLAMA_BENCH

`LLAMA_BENCH` is llama.cpp's `llama-bench`, built on this computer with `-DGGML_NATIVE=ON`.
Drafting is tried where it should pay most: on a query that repeats much of an example.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import httpx

from desktop_agent.models.llama_process import BATCH_TOKENS

READ, WRITTEN = 256, 32
PROMPT = """-- Which customer had the most?
SELECT customer_name, sum(net_amount) AS total FROM sales GROUP BY customer_name ORDER BY total;
-- Month by month
SELECT strftime(order_date, '%Y-%m') AS month, sum(net_amount) AS total FROM sales GROUP BY month;
-- Which region had the most in June?
SELECT"""


def ours(model: str, drafts: bool) -> tuple[float, float]:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path, params.hostnames, params.verbosity = model, ["127.0.0.1"], 1
    params.n_ctx, params.n_parallel = 1024, 1
    params.n_batch = params.n_ubatch = BATCH_TOKENS
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = os.cpu_count()
    if drafts:
        kinds = xllamacpp.common_speculative_type
        params.speculative.types = [kinds.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
        params.speculative.ngram_simple.size_n, params.speculative.ngram_simple.size_m = 2, 4
    server = xllamacpp.Server(params)

    def timings(prompt: object, tokens: int) -> dict[str, float]:
        body = {"prompt": prompt, "n_predict": tokens, "temperature": 0, "ignore_eos": True}
        url = f"{server.listening_address}/completion"
        return httpx.post(url, json=body, timeout=None, trust_env=False).json()["timings"]

    read = timings(list(range(1000, 1000 + READ)), 1)["prompt_per_second"]
    return read, timings(PROMPT, WRITTEN)["predicted_per_second"]


def native(model: str, program: str) -> tuple[float, ...]:
    options = {"-m": model, "-p": READ, "-n": WRITTEN, "-ub": BATCH_TOKENS, "-t": os.cpu_count()}
    given = [str(word) for pair in options.items() for word in pair]
    printed = subprocess.check_output([program, *given, "-r", "1", "--no-warmup", "-o", "json"])
    return tuple(test["avg_ts"] for test in json.loads(printed))


def main() -> None:
    model, program = sys.argv[1:]
    # A server cannot be stopped, so each has a process of its own.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        plain, drafting = pool.map(ours, [model] * 2, [False, True])
    rows = {"Ours": plain, "Ours, drafting": drafting, "Native": native(model, program)}
    print("| Tokens a second | Reading | Ratio | Writing | Ratio |\n|---|--:|--:|--:|--:|")
    for name, speeds in rows.items():
        cells = (f"{one:.1f} | {one / own:.2f}" for one, own in zip(speeds, plain, strict=True))
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
