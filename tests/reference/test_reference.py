"""Compares the binary that JSONVEC names with the reference."""

import json
import os
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest
from reference import Encoder
from times import MONTHS, WEEKDAYS
from walk import parse

ROOT = Path(__file__).resolve().parents[2]
RECORDS = ROOT / "fixtures/golden/records.jsonl"
CUSTOMERS = ROOT / "fixtures/customers.jsonl"
CASES = json.loads((ROOT / "fixtures/golden/cases.json").read_text(encoding="utf-8"))
RECORDS_2 = ROOT / "fixtures/golden/records-2.jsonl"
CASES_2 = json.loads((ROOT / "fixtures/golden/cases-2.json").read_text(encoding="utf-8"))

PIECES = [
    *["the", "Quick", "X9", "0", " ", " ", "\t", "\n", "-", "'", ".", "_", "$", "\x00", "\x1f", "\x7f", "\x85"],
    *["é", "Å", "ß", "ẞ", "İ", "ǰ", "ŉ", "ΟΔΟΣ", "ς", "ᾼ", "ΐ", "Привет", "й", "हिन्दी", "\u0958", "עִבְרִית", "٣"],
    *["\u0301", "\u0323", "\u0308", "\u0338", "\u0345", "\u034f", "\u093c", "\u3099", "\u20e3", "<", "=", "e"],
    *["한", "하", "\u1112", "\u1161", "\u11ab", "\u3131", "\u314f", "\u3164", "\u0b47", "\u0b3e"],
    *["北京", "々", "𠮷", "\uf900", "か", "タワー", "・", "。", "ไทย", "ำ", "ລາວ", "မြန်", "ខ្មែរ"],
    *["❤", "\ufe0f", "👍", "🏽", "\u200d", "©", "\u00ad", "\u00a0", "\u2028", "\u3000", "\u200b", "\ufeff"],
    *["Ｆ", "１", "ｶ", "ﾞ", "ﬁ", "½", "™", "㎒", "㈱", "Ⅷ", "¨", "\u212a", "\ufdfa", "𝐀"],
    *["123E4567-e89b-12d3-a456-426614174000", "deadbeef-", "abcd-"],
]


def jsonvec(*arguments):
    command = [Path(os.environ["JSONVEC"]).resolve(), "--quiet", "--threads", "2", *arguments]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def lines_of(path):
    return path.read_text(encoding="utf-8").split("\n")[:-1]


def write(folder, lines):
    path = folder / "input.jsonl"
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def groups_of(records, flags):
    if "--group-by" not in flags:
        return [[record] for record in records]
    key = flags[flags.index("--group-by") + 1].removeprefix(".")
    groups = {}
    for record in records:
        if isinstance(record, dict) and key in record:
            groups.setdefault(record[key], []).append(record)
    return list(groups.values())


def check(folder, source, encode, fit=None):
    if fit is not None:
        jsonvec("fit", source, "-o", folder / "model.json", *fit)
        encode = ["--model", folder / "model.json", *encode]
    jsonvec("encode", source, "-o", folder / "rows.npy", *encode)
    meta = json.loads((folder / "rows.npy.meta.json").read_text(encoding="utf-8"))
    groups = groups_of(map(parse, lines_of(source)), encode)
    actual, expected = np.load(folder / "rows.npy"), Encoder(meta).rows(groups)
    assert actual.shape == expected.shape
    agrees = np.linalg.norm(actual - expected, axis=1) <= 1e-5 * np.linalg.norm(expected, axis=1)
    wrong = [ascii(group) for group, ok in zip(groups, agrees, strict=True) if not ok]
    assert not wrong, f"{len(wrong)} rows differ, such as\n" + "\n".join(sorted(wrong, key=len)[:12])


@pytest.mark.parametrize("name", CASES)
def test_golden_case(tmp_path, name):
    check(tmp_path, RECORDS, **CASES[name])


@pytest.mark.parametrize("name", CASES)
def test_golden_case_in_encoding_1(tmp_path, name):
    flags = CASES[name]["encode"] if name == "groups" else []
    check(tmp_path, RECORDS, ["--model", f"fixtures/golden/stored/{name}.npy.meta.json", *flags])


@pytest.mark.parametrize("name", [name for name in CASES_2 if not name.startswith("table")])
def test_golden_case_of_encoding_2(tmp_path, name):
    check(tmp_path, RECORDS_2, **CASES_2[name])


@pytest.mark.parametrize("preset", ["default", "match", "mbat", "kanerva"])
def test_preset_at_its_own_dimension(tmp_path, preset):
    lines = ['{"text":"The large house"}', '{"text":[2.5,"2024-02-29",{"text":null}]}', '"北京 café"']
    check(tmp_path, write(tmp_path, lines), ["--preset", preset])


@pytest.mark.parametrize("fit", [None, ["--label", ".churned"]], ids=["unfitted", "labelled"])
def test_customers(tmp_path, fit):
    check(tmp_path, CUSTOMERS, [], fit)


def random_string(rng):
    """Often mostly ASCII, and within a few bytes of a multiple of 64."""
    size = rng.choice([3, 8, 30, 64, 64, 128, 192]) + rng.randint(-2, 2)
    pieces, share = rng.sample(PIECES, rng.choice([2, 8, len(PIECES)])), rng.choice([0, 0.05, 0.5, 1])
    text = ""
    while len(text.encode()) < size:
        text += rng.choice(pieces if rng.random() < share else "abcdeXYZ019  -")
    return text


def random_number(rng):
    def digits():
        return str(rng.randrange(10 ** rng.choice([1, 2, 4, 8, 15, 17, 20, 25])))

    whole = rng.choice([digits(), digits(), "0", str(2 ** rng.choice([4, 53, 63, 64]) + rng.randint(-1, 1))])
    fraction = rng.choice(["", "", ".0", f".{digits()}", f".00{digits()}"])
    exponent = rng.choice(["", "", "", f"e{rng.randint(-9, 9)}", f"E{rng.randint(-330, 310):+}"])
    number = rng.choice(["", "-"]) + whole + fraction + exponent
    return rng.choice([number, number, f'"{number}"', f'"{number}"', f'"{rng.choice("0+ .")}{number}"'])


def random_time(rng):
    """Usually in the grammar, and otherwise close to it."""

    def one(*choices):
        return rng.choice(choices)

    def two(limit):
        return f"{one(rng.randint(0, limit), rng.randint(0, limit), rng.randint(1, 12), limit):02}"

    def name(names):
        return one(*names)[: one(3, 3, 4, 9, 9)].title() + one("", "", ".")

    year, bar = one("0001", "1900", "1969", "2000", "2024", "9999", f"{rng.randrange(10000):04}"), one("-", "/")
    day = one(two(31), str(rng.randint(1, 9)))
    weekday, nth = one("", name(WEEKDAYS) + one(" ", ", ")), day + one("", "", "st", "nd", "rd", "th")
    date = one(
        f"{year}{bar}{one(two(12), '3')}{one(bar, bar, '-')}{day}",
        f"{weekday}{name(MONTHS)} {nth}{one('', ',')}{one(*' -/')}{year}",
        f"{weekday}{nth}{one(*' -/')}{name(MONTHS)}{one('', ',')}{one(*' -/')}{year}",
    )
    seconds = one("", two(61), two(59) + one(*".,") + str(rng.randrange(10 ** one(1, 3, 9, 18, 19))))
    offset = one(*"+-") + two(24) + one("", two(60), ":" + two(59))
    rest = one("", " ") + one("", "", "", "am", "PM", "pm ") + one("", "Z", "UTC", "GMT" + offset, offset)
    clock = f"{one('T', ' ', ':', ', ')}{one(two(24), '7')}:{two(60)}{seconds and ':'}{seconds}{rest}"
    text = one(date, date + clock, date + clock, f"{year}{two(12)}{two(31)}T{two(24)}{two(59)}{seconds}{rest}")
    cut = rng.randrange(len(text))
    return text if rng.random() < 0.85 else text[:cut] + one("", " ", "0", ",") + text[cut + one(0, 1) :]


def random_amount(rng):
    """Usually an amount, and otherwise close to one."""

    def one(*choices):
        return rng.choice(choices)

    groups = [str(rng.randrange(10 ** one(1, 2, 3, 3, 4, 8, 22)))]
    groups += [f"{rng.randrange(1000):03}"[: one(3, 3, 3, 3, 2)] for _ in range(one(0, 0, 1, 1, 2, 3))]
    numeral = one("", "", "", "", "0") + one(*",,.. '’").join(groups)
    numeral += one("", "", one(*".,") + str(rng.randrange(10 ** one(1, 2, 3, 17)))) + one(
        *[""] * 6, "e5", "E-07", "e123"
    )
    before = one("", "", "", "-", "+", "−") + one("", "", "", "$", "US$ ", "€-", "eur ", "abc")
    after = one("", "", " ") + one(
        "", "", "", "%", "kg", "GB", "zł", "円", "€", "mg/dL", "m²", "hours", "St", "apples", ".", "-", "-"
    )
    return one(*[f"{before}{numeral}{after}"] * 6, f"({before}{numeral})", f"{before}{numeral[1:]}")


def random_program_time(rng):
    def one(*choices):
        return rng.choice(choices)

    clock = f"{rng.randrange(24):02}:{rng.randrange(60):02}{one('', ':07', ':59.25')}{one('', '', '', ' PM')}"
    zone = one("UTC", "EST", "CEST", "XYZ", "Z", "+0530", "-07:00", "GMT+1", "GMT-0500", "+0100 CET", "+0545 +0545")
    day = one("Tue ", "Tuesday, ", "") + one("Mar 05", "Mar  5", "5 Mar", "05-Mar", "Feb 30")
    remark = one("", "", "[Europe/Paris]", " (Eastern Time)", " m=+0.01", " x")
    return one(
        f"{day} {clock}{one('', ' ' + zone)} 2024",
        f"{day} {clock} 1999 {zone}",
        f"{one('2024-03-05', day + ' 2024', day + '-68', day + ' 69')}{one(' ', 'T', ' at ')}{clock}{one('', ' ')}{zone}{remark}",
        f"/Date({rng.randint(-(10**12), 10**15)}{one('', '+0100')})/",
    )


def check_values(folder, values, preset, kind):
    flags = ["--preset", preset, "--dim", "64", *(["--field", f".v={kind}"] if kind else [])]
    check(folder, write(folder, [f'{{"v":{value}}}' for value in values]), flags)


@pytest.mark.parametrize(
    ("preset", "kind", "count"),
    [
        ("default", None, 1500),
        ("default", "category", 1500),
        ("match", None, 300),
        ("default", "ordered-text", 200),
        ("default", "ngrams:3", 100),
        ("default", "letters", 100),
    ],
)
def test_random_strings(tmp_path, preset, kind, count):
    rng = random.Random(f"{preset} {kind}")
    values = [json.dumps(random_string(rng), ensure_ascii=rng.random() < 0.3) for _ in range(count)]
    check_values(tmp_path, values, preset, kind)


@pytest.mark.parametrize(
    "kind", [None, "number", "category", "thermometer:-1,0,16", "time:epoch-s", "time:epoch-ms", "time:epoch-ns"]
)
def test_random_numbers(tmp_path, kind):
    rng = random.Random(str(kind))
    check_values(tmp_path, [random_number(rng) for _ in range(1000)], "default", kind)


def test_random_times(tmp_path):
    rng = random.Random(0)
    check_values(tmp_path, [json.dumps(random_time(rng)) for _ in range(4000)], "default", None)


@pytest.mark.parametrize(
    ("preset", "kind"), [("default", None), ("match", None), ("default", "number"), ("default", "number:comma")]
)
def test_random_amounts(tmp_path, preset, kind):
    rng = random.Random(f"{preset} {kind}")
    check_values(tmp_path, [json.dumps(random_amount(rng)) for _ in range(2000)], preset, kind)


def test_random_times_of_programs(tmp_path):
    rng = random.Random(1)
    check_values(tmp_path, [json.dumps(random_program_time(rng)) for _ in range(2000)], "default", None)


def test_encoding_1_reads_random_values_as_it_did(tmp_path):
    rng = random.Random(2)
    texts = [make(rng) for make in (random_string, random_time, random_amount, random_program_time) for _ in range(700)]
    lines = [json.dumps([text]) for text in texts] + [f"[{random_number(rng)}]" for _ in range(700)]
    check(tmp_path, write(tmp_path, lines), ["--model", "fixtures/golden/stored/default.npy.meta.json"])


@pytest.mark.parametrize("scale", [1e300, 1e6, 1e-12, 1e-24])
def test_vectors_of_any_scale(tmp_path, scale):
    check_values(tmp_path, [[scale], [scale, -2.345678 * scale]], "default", "vector")


@pytest.mark.parametrize(("name", "dtype"), [("f32", np.float32), ("f16", np.float16)])
@pytest.mark.parametrize("count", [0, 1])
def test_numpy_loads_few_rows(tmp_path, count, name, dtype):
    source = write(tmp_path, lines_of(RECORDS)[:count])
    jsonvec("encode", source, "-o", tmp_path / "rows.npy", "--dim", "70", "--dtype", name)
    rows = np.load(tmp_path / "rows.npy")
    assert (rows.shape, rows.dtype) == ((count, 70), dtype)


def test_f16_is_f32_rounded(tmp_path):
    for name in "f32", "f16":
        jsonvec("encode", RECORDS, "-o", tmp_path / f"{name}.npy", "--dtype", name)
    np.testing.assert_array_equal(np.load(tmp_path / "f16.npy"), np.load(tmp_path / "f32.npy").astype(np.float16))


@pytest.mark.parametrize("normalize", ["records", "none"])
def test_csv_parses_back_exactly(tmp_path, normalize):
    flags = ["--normalize", normalize, "--field", ".vec=vector"]
    jsonvec("encode", RECORDS, "-o", tmp_path / "rows.npy", *flags)
    parsed = np.loadtxt(jsonvec("encode", RECORDS, *flags).splitlines(), np.float32, delimiter=",")
    assert parsed.tobytes() == np.load(tmp_path / "rows.npy").tobytes()
