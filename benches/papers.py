"""Reproduces the results of Gallant's paper and Kanerva's slides, for docs/papers.md."""

import gzip
import json
import time
from collections.abc import Iterable
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import score
from harness import Argument, Bench, main
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold

DOCS = Path(__file__).resolve().parent.parent / "docs"
Floats = NDArray[np.float32]


def encode(bench: Bench, records: Iterable[object], *flags: Argument) -> Floats:
    source = bench.write("in.jsonl", "\n".join(map(json.dumps, records)).encode())
    bench.run("encode", source, "--records", ".", "-o", "out.npy", *flags)
    return np.asarray(np.load(bench.scratch / "out.npy"))


def export(bench: Bench, preset: str, *item: Argument) -> Floats:
    bench.run("codebook", *item, "--preset", preset, "-o", "item.npy")
    return np.asarray(np.load(bench.scratch / "item.npy"))


def sum_memory(bench: Bench) -> None:
    vectors = encode(bench, range(100_100), "--preset", "kanerva", "--dim", 7000)
    generator, trials = np.random.default_rng(0), 1000
    members = np.array([generator.choice(len(vectors), 100, replace=False) for _ in range(trials)])
    dots = np.array([vectors[chosen].sum(0) for chosen in members]) @ vectors.T
    weakest = np.take_along_axis(dots, members, 1).min(1)
    right = ((dots >= weakest[:, None]).sum(1) == 100).mean()
    print(f"sum memory: {100 * right:.1f}% of {trials} trials rank all 100 members above all 100,000 others")


def depth(bench: Bench) -> None:
    depths, generator = range(101), np.random.default_rng(0)
    records: list[object] = ["word"]
    for level in depths[1:]:
        records.append({f"key{level % 10}": records[-1]})
    orthogonal = np.linalg.norm(encode(bench, records, "--preset", "mbat", "--dim", 300, "--normalize", "none"), axis=1)
    figure, axes = plt.subplots(figsize=(6.4, 3.4), layout="constrained")
    lengths = []
    for trial in range(20):
        # Scaled to keep lengths on average, which is the best that a plain random matrix can do.
        matrices, vector, path = generator.normal(0, 300**-0.5, (10, 300, 300)), np.full(300, 300**-0.5), [1.0]
        for level in depths[1:]:
            vector = matrices[level % 10] @ vector
            path.append(float(np.linalg.norm(vector)))
        axes.plot(
            depths, path, color="#d55e00", alpha=0.4, linewidth=1, label=None if trial else "plain random, 20 draws"
        )
        lengths.append(path[-1])
    axes.plot(depths, orthogonal, color="#0072b2", linewidth=2.5, label="orthogonal (jsonvec)")
    axes.set(xlabel="levels of binding, through 10 keys", ylabel="length, d = 300", yscale="log")
    axes.legend()
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "depth"})
    figure.savefig(DOCS / "depth.svg", metadata={"Date": None})
    print(f"length after 100 levels: orthogonal {orthogonal[-1]:.5f}, plain {min(lengths):.2f} to {max(lengths):.2f}")


def radiation(bench: Bench) -> None:
    paths: list[list[Argument]] = [["members", 0, "powers", 0, 0, 0], ["members", 0, 0, "powers", 0, 0]]
    keys = {step: export(bench, "mbat", "key" if step else "position", step) for step in paths[0]}
    word = export(bench, "mbat", "word", "Radiation")
    a, b = (np.linalg.multi_dot([*(keys[step] for step in path), word]) for path in paths)
    signs = {step: np.sign(export(bench, "kanerva", "word", step)) for step in paths[0]}
    word = export(bench, "kanerva", "word", "Radiation")
    c, d = (np.prod([signs[step] for step in path], axis=0) * word for path in paths)
    print(f"Radiation terms: cosine {c @ d:.3f} under commutative binding, {a @ b:.3f} under matrices")


def release(bench: Bench) -> None:
    record, bound, *values = encode(
        bench, [{"x": "a", "y": "b", "z": "c"}, {"x": "a"}, "a", "b", "c"], "--preset", "kanerva"
    )
    x = np.sign(bound * values[0])
    print(
        "release of x: "
        + ", ".join(f"{name} {(x * record) @ value:.3f}" for name, value in zip("ABC", values, strict=True))
    )


def languages(bench: Bench) -> None:
    train, test = (
        bench.write(name, gzip.decompress((bench.data / f"languages/{name}.jsonl.gz").read_bytes()))
        for name in ("train", "test")
    )
    truth = [json.loads(line)["lang"] for line in test.read_text().splitlines()]
    for preset, size in (("kanerva", 3), ("kanerva", 4), ("default", 4)):
        start = time.perf_counter()
        flags = ("--preset", preset, "--dim", "10000", "--field", f".text=ngrams:{size}")
        bench.run("encode", train, "--group-by", ".lang", "-o", f"{preset}{size}.npy", *flags)
        found = bench.run("search", f"{preset}{size}.npy", "--queries", test, "-k", 1)
        elapsed = time.perf_counter() - start
        right = np.mean(
            [json.loads(line)["fields"]["lang"] == lang for line, lang in zip(found.splitlines(), truth, strict=True)]
        )
        print(f"languages, {preset} {size}-grams: {100 * right:.2f}% in {elapsed:.2f} s")
    (bench.scratch / "languages.npy").symlink_to("kanerva3.npy")
    for suffix in (".meta.json", ".rows.jsonl"):
        (bench.scratch / f"languages.npy{suffix}").symlink_to(f"kanerva3.npy{suffix}")
    bench.run("plot", "languages.npy", "-o", DOCS / "languages.svg")

    names = [
        json.loads(line)["fields"]["lang"]
        for line in (bench.scratch / "kanerva3.npy.rows.jsonl").read_text().splitlines()
    ]
    alphabet = " abcdefghijklmnopqrstuvwxyz"
    # A blank value is trimmed away, so the space's vector comes from the middle position of "a a".
    spaced, bound = encode(
        bench, ["a a", {"text": "a"}], "--preset", "kanerva", "--field", ".=letters", "--normalize", "none"
    )
    seeds = {letter: export(bench, "kanerva", "word", letter) for letter in alphabet[1:]}
    seeds[" "] = np.roll(spaced - np.roll(seeds["a"], 1) - np.roll(seeds["a"], 3), -2)
    query = np.sign(bound * np.roll(seeds["a"], 1) * np.roll(seeds["t"], 2) * np.roll(seeds["h"], 1))
    answer = query * np.load(bench.scratch / "kanerva3.npy")[names.index("eng")]
    print('after "th":', sorted(alphabet, key=lambda letter: -float(answer @ seeds[letter]))[:6])


def genomics(bench: Bench) -> None:
    records = score.read(bench.data / "splice.jsonl.gz")
    labels = np.unique([record["label"] for record in records], return_inverse=True)[1]
    vectors, targets = encode(bench, records, "--exclude", ".label", "--field", ".sequence=letters"), np.eye(3)[labels]
    folds = StratifiedKFold(3, shuffle=True, random_state=0).split(labels, labels)
    right = sum((score.ridge(vectors[a], targets[a], vectors[b]).argmax(1) == labels[b]).sum() for a, b in folds)
    print(f"splice junctions: ridge {100 * right / len(labels):.2f}%")


def patients(bench: Bench) -> None:
    groups = ("--group-by", ".subject.reference", "--group-by", ".patient.reference", "--skip-invalid")
    only = [f"--only=.{key}.text" for key in ("code", "medicationCodeableConcept", "vaccineCode")]
    bench.run("encode", bench.speed_set("fhir"), *groups, *only, "--dim", 16384, "-o", "patients.npy")
    print(f"patients: {len(np.load(bench.scratch / 'patients.npy'))} rows")
    print(bench.run("search", "patients.npy", "--query", '{"code":{"text":"sepsis"}}', "-k", 3), end="")


def glove(bench: Bench) -> None:
    dictionary = bench.data / "word-vectors/glove.6B.50d.top9k.txt.gz"
    for preset in ("mbat", "default"):
        texts = [{"text": f"the {kind} house"} for kind in ("large", "huge", "purple")]
        large, huge, purple = encode(bench, texts, "--preset", preset, "--word-vectors", dictionary)
        print(f'GloVe, {preset}: "the large house" is at {large @ huge:.3f} to huge, {large @ purple:.3f} to purple')


if __name__ == "__main__":
    main(__doc__, [sum_memory, depth, radiation, release, languages, genomics, patients, glove])
