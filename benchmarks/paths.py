"""Times every command, and the main ones on awkward shapes: `python benchmarks/paths.py [TABLE...]`.

The tables are commands, shapes, files and api; all by default.
"""

import json
import shlex
import sys
import time

import data
import numpy as np
import polars as pl
from structures import INPUTS
from timing import header, product, row, scratch, timed

from refledger.study import Study, check

MILLION = 1_000_000


def runner(programs, name, labels=4, rubric=None):
    folder = scratch(name)

    def run(line):
        return timed(programs / "refledger", *shlex.split(line), folder=folder, codes=(0, 3))

    run(f"init --rubric {shlex.quote(str(rubric or data.rubric(folder / 'rubric.toml', labels)))}")
    return folder, run


def fill_in(folder):
    sheet = pl.read_csv(folder / "disputes.csv", infer_schema=False)
    sheet.with_columns(label=pl.lit("dent"), reason=pl.lit("Measured"), by=pl.lit("Q")).write_csv(
        folder / "disputes.csv"
    )


COMMANDS = [
    "import long.csv",
    "import long.csv",
    "report",
    "report --json",
    "report --by lot",
    "report -o report.html",
    "status",
    "monitor",
    "log",
    "log --part P0000007",
    "checkpoint",
    "attest sampling --note Approved",
    "disputes",
    "disputes --json",
    "disputes -o disputes.xlsx",
    "disputes -o disputes.csv",
    "adjudicate --sheet disputes.csv",
    "adjudicate P0000007 --label pass --reason Measured --by Q",
    "freeze v1",
    "export v1 -o labels.csv",
    "evaluate v1 scores.csv --threshold 0.5 --model rubric.toml --preprocessing rubric.toml",
    "gate v1",
    "bundle v1 --evaluation eval-1 -o bundle",
    "verify bundle",
    "bundle v1 --audit -o pack",
    "verify pack",
    "export --events -o events.jsonl",
    "export --tables -o tables.db",
    "prove 3 -o proof",
    "enroll parts.csv --cohort next",
    "report --cohort main",
    "assign --cohort next --reviewers A,B,C -o sheets",
    "assign --cohort next --close --reason Timing",
    "void import-1 --reason Timing",
]


def commands(programs):
    columns = []
    for size in (450, MILLION):
        folder, run = runner(programs, f"commands-{size}")
        (frame := data.decisions(size, seed=2)).write_csv(folder / "long.csv")
        parts = frame.select("part", "lot").unique()
        parts.select("part", score=np.random.default_rng(2).random(len(parts)).round(4)).write_csv(
            folder / "scores.csv"
        )
        parts.with_columns(part="N" + pl.col("part")).write_csv(folder / "parts.csv")
        columns.append([])
        for line in COMMANDS:
            if line.startswith("adjudicate --sheet"):
                fill_in(folder)
            columns[-1].append(run(line).seconds)
    header("Command", "450 decisions (s)", "A million, on 250,000 parts (s)")
    for at, (line, *times) in enumerate(zip(COMMANDS, *columns, strict=True)):
        row(f"`{line.split(' --reason')[0].split(' --model')[0]}`" + ", again" * (line == COMMANDS[at - 1]), *times)


def opened(folder):
    return Study.open(folder / "study.ledger", home=folder / "home")


def one_row_commits(folder, run):
    with opened(folder) as study:
        for decision in data.decisions(100_000, seed=3).iter_rows(named=True):
            study.record(**decision)


def corrections(count):
    def correct(folder, run):
        pl.read_csv(folder / "long.csv").head(count).with_columns(decision=pl.lit("crack")).write_csv(
            folder / "fix.csv"
        )
        run("correct fix.csv --reason Timing")

    return correct


def references(folder, run):
    run("disputes -o disputes.csv")
    fill_in(folder)
    run("adjudicate --sheet disputes.csv")
    with opened(folder) as study:
        for number in range(20):
            study.adjudicate(f"P{number:07}", label="crack", reason="Measured again", by="Q")
            study.freeze(f"v{number}")


SHAPES = {
    "a million, as in the race": ({}, None),
    "20% repeats": ({"repeats": 0.2}, None),
    "50 labels": ({"labels": 50}, None),
    "100,000 lots": ({"lots": 100_000}, None),
    "20 raters in wide form": ({"reviewers": 20, "per_part": 20}, None),
    "ids of 120 characters": ({"id_length": 120}, None),
    "one correction": ({}, corrections(1)),
    "100,000 corrections": ({}, corrections(110_000)),
    "twenty frozen references": ({}, references),
    "100,000 one-row commits": (None, one_row_commits),
}


def shapes(programs):
    header("Shape", "`import` (s)", "`report` (s)", "`verify` (s)", "`report` (MB)")
    for name, (shape, then) in SHAPES.items():
        folder, run = runner(programs, "shapes", (shape or {}).get("labels", 4))
        imported = ""
        if shape is not None:
            frame, wide = data.decisions(MILLION, seed=3, **shape), "wide" in name
            (data.wide(frame) if wide else frame).write_csv(folder / "long.csv")
            imported = run("import long.csv" + f" --wide {','.join(f'R{n}' for n in range(20))}" * wide).seconds
        if then:
            then(folder, run)
        report = min(run("report"), run("report"))
        row(name, imported, report.seconds, run("verify").seconds, report.megabytes)


def label_studio(frame):
    """A task for each part, with an annotation for each decision."""
    choice = {"from_name": "q", "to_name": "image", "type": "choices"}
    tasks = {}
    for part, _, reviewer, decision, moment in frame.iter_rows():
        task = tasks.setdefault(part, {"id": len(tasks), "data": {"image": f"/upload/{part}.png"}, "annotations": []})
        result = [choice | {"value": {"choices": [decision]}}]
        task["annotations"].append({"completed_by": int(reviewer[1:]), "created_at": moment, "result": result})
    return json.dumps(list(tasks.values()))


FILES = {
    "a million in CSV with every cell quoted": lambda frame, path: frame.write_csv(path, quote_style="always"),
    "a million in CSV with rows that end early": lambda frame, path: path.write_text(
        frame.write_csv().replace("timestamp\n", "timestamp,note\n")
    ),
    "a million in German Excel's CSV": lambda frame, path: path.write_text(
        "Prüfung\n\n" + frame.with_columns(lot="Lös " + pl.col("lot")).write_csv(separator=";"), "cp1252"
    ),
    "a million in Parquet": pl.DataFrame.write_parquet,
    "a million in JSON Lines": pl.DataFrame.write_ndjson,
    "200,000 from Label Studio": lambda frame, path: path.write_text(label_studio(frame.sort("part").head(200_000))),
}


def files(programs):
    header("File", "`import` (s)", "`report` (s)", "`verify` (s)", "`import` (MB)")

    def time_all(name, run, file):
        imported = run(f"import {file}")
        row(name, imported.seconds, run("report").seconds, run("verify").seconds, imported.megabytes)

    for name, write in FILES.items():
        folder, run = runner(programs, "files")
        write(data.decisions(MILLION, seed=5), folder / "decisions")
        time_all(name, run, "decisions")
    for name in ("boxes", "masks", "short-segments"):
        answers, rubric = INPUTS[name].write(scratch("objects"))
        _, run = runner(programs, "files", rubric=rubric)
        time_all(f"the race's {name.replace('-', ' ')}", run, shlex.quote(str(answers)))


def api(_):
    header("From Python, on an open ledger", "450 decisions (s)", "A million (s)")
    jobs = {
        "`check`, a polars frame": lambda study, frame: check(frame),
        "`import_`, a polars frame": lambda study, frame: study.import_(frame),
        "`report`, the first": lambda study, frame: study.report(),
        "`report`, again": lambda study, frame: study.report(),
        "`adjudicate`, one part": lambda study, frame: study.adjudicate("P0000007", label="pass", reason="R", by="Q"),
        "`log`, one part": lambda study, frame: study.log("P0000007"),
    }
    times = {name: [] for name in jobs}
    for size in (45, 450, MILLION):  # the first size only loads the modules
        folder, frame = scratch("api"), data.decisions(size, seed=4)
        with Study.init(folder / "study.ledger", data.rubric(folder / "rubric.toml"), home=folder / "home") as study:
            for name, job in jobs.items():
                began = time.perf_counter()
                job(study, frame)
                times[name].append(f"{time.perf_counter() - began:.3f}")
    for name, seconds in times.items():
        row(name, *seconds[1:])


if __name__ == "__main__":
    tables, installed = {table.__name__: table for table in (commands, shapes, files, api)}, product()
    for wanted in sys.argv[1:] or tables:
        tables[wanted](installed)
