"""Random sequences of commands, many of them refused, against one long-lived study."""

import shutil
from hashlib import sha256
from pathlib import Path
from tempfile import mkdtemp

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from studies import RUBRIC, read_csv

from refledger.schemas.events import ModelEvaluated
from refledger.study import BadInput, Refused, Study, make_key, verify

PARTS = {"main": ["007", "7", "Prüfling", "P4"], "final": ["F1", "F2", "P4"]}
FIRST = RUBRIC | {"labels": ["pass", "defect", "crack"], "critical": ["crack"], "slices": ["shift"]}
FIRST |= {"criteria": [{"metric": "agreement", "min": 0.5}, {"metric": "missed_defects", "max": 0.5}]}

DRAWN = {"criteria": [{"metric": "mean_agreement", "min": 0.5}, {"metric": "missed_objects", "max": 0.5}]}
SHAPES = {
    "regions": {"defect": {"box": [0, 0, 4, 4]}, "crack": {"polygon": [[0, 0], [4, 0], [4, 5]]}},
    "segments": {"defect": {"segment": [0, 4]}, "crack": {"segment": [1, 5]}},
}

cohorts = st.sampled_from(["main", "main", "final"])
parts = st.sampled_from(sorted({part for names in PARTS.values() for part in names}))
reviewers = st.sampled_from(["A", "B", "c@example.org"])
answers = st.sampled_from(["pass", "pass", "defect", "defect", "crack", "unresolved", "uninspectable"])
cycles = st.lists(answers, min_size=1, max_size=5)
predictions = st.lists(st.sampled_from(FIRST["labels"]), min_size=1, max_size=3)
picks = st.integers(0, 50)
keys = st.sampled_from(["default", "other"])
traits = st.fixed_dictionaries(
    {},
    optional={
        "lot": st.sampled_from(["L1", "L2"]),
        "shift": st.sampled_from(["day", "night"]),
        "sample": st.sampled_from(["production", "challenge"]),
    },
)


def picked(choices, number):
    return choices[number % len(choices)] if choices else "none"


def outcome(read):
    try:
        return read()
    except Refused as refusal:
        return str(refusal)


def rubric_of(kind):
    return FIRST | {"kind": kind} | (DRAWN if kind in SHAPES else {})


class Commands(RuleBasedStateMachine):
    kinds = ("category",)
    """The ledger starts with the first, and a material revision may turn to any."""

    def __init__(self):
        super().__init__()
        self.folder = Path(mkdtemp())
        self.path, self.home = self.folder / "study.ledger", self.folder / "home"
        self.study = Study.init(self.path, rubric_of(self.kinds[0]), home=self.home)
        make_key("other", home=self.home)
        self.reports, self.snapshots, self.rows, self.sheets, self.made = {}, {}, [], [], 0

    def teardown(self):
        self.study.close()
        shutil.rmtree(self.folder)

    def attempt(self, command, *arguments, **options):
        """A command either works, or is refused and writes nothing. Any other error fails the test."""
        before = self.study.checkpoint()
        try:
            return command(*arguments, **options)
        except (BadInput, Refused):
            assert self.study.checkpoint() == before
            return None

    def said(self, answer, field="decision"):
        """The answer as today's rubric takes it: `pass` is no object, and any other label is one."""
        if (shapes := SHAPES.get(self.study.state.rubric.kind)) is None or answer not in FIRST["labels"]:
            return {field: answer}
        return {"objects": [{"label": answer, **shapes[answer]}] if answer in shapes else []}

    def new_name(self):
        self.made += 1
        return f"n{self.made}"

    @initialize(decisions=cycles, frozen=st.booleans())
    def begin(self, decisions, frozen):
        self.import_("main", ["A", "B"], decisions, 1, {}, pictured=False)
        if frozen:
            self.settle_and_freeze("main", "defect", [["pass"]])

    @rule(
        cohort=cohorts,
        panel=st.lists(reviewers, min_size=1, unique=True),
        decisions=cycles,
        round_=st.sampled_from([1, 1, 2]),
        traits=traits,
        pictured=st.booleans(),
    )
    def import_(self, cohort, panel, decisions, round_, traits, pictured):
        pairs = [(part, reviewer) for part in PARTS[cohort][: 2 + len(decisions) % 3] for reviewer in panel]
        rows = [
            {"part": part, "reviewer": reviewer, "round": round_, **self.said(picked(decisions, at)), **traits}
            | {"image_digest": sha256(part.encode()).hexdigest() if pictured else None}
            for at, (part, reviewer) in enumerate(pairs)
        ]
        if self.attempt(self.study.import_, rows, cohort=cohort, purpose="acceptance" if cohort == "final" else None):
            self.rows += [{name: row[name] for name in ("part", "reviewer", "round")} for row in rows]

    @rule(part=parts, reviewer=reviewers, decision=answers, key=keys)
    def record_from_another_process(self, part, reviewer, decision, key):
        with Study.open(self.path, key=key, home=self.home) as other:
            self.attempt(other.record, part=part, reviewer=reviewer, **self.said(decision))

    @rule(cohort=cohorts, traits=traits)
    def enroll(self, cohort, traits):
        self.attempt(self.study.enroll, [{"part": part, **traits} for part in PARTS[cohort]], cohort)

    @rule(pick=picks, decision=answers, traits=traits, image=st.sampled_from([None, "ab" * 32]))
    def correct(self, pick, decision, traits, image):
        row = picked(self.rows, pick) | traits | self.said(decision) | {"image_digest": image}
        self.attempt(self.study.correct, [row], "Typo")

    @rule(batch=st.integers(1, 4))
    def void(self, batch):
        self.attempt(self.study.void, batch, "Wrong file")

    @rule(material=st.booleans(), per_part=st.integers(1, 2), labels=st.permutations(FIRST["labels"]), pick=picks)
    def revise(self, material, per_part, labels, pick):
        now = self.study.state.rubric
        kind, labels = (picked(self.kinds, pick), labels) if material else (now.kind, now.labels)
        changes = {"labels": labels, "reviewers_per_part": per_part, "revision": self.new_name()}
        self.attempt(self.study.revise, rubric_of(kind) | changes, "New", material=material)

    @rule(cohort=cohorts, panel=st.lists(reviewers, min_size=2, unique=True), per_part=st.integers(2, 3))
    def assign(self, cohort, panel, per_part):
        options = {"out": self.folder / self.new_name(), "per_part": per_part, "repeat_after": "0", "seed": 1}
        if assigned := self.attempt(self.study.assign, panel, cohort, **options):
            self.sheets += assigned.files

    @precondition(lambda self: self.sheets)
    @rule(decisions=cycles, close=st.booleans(), cohort=cohorts)
    def return_a_sheet(self, decisions, close, cohort):
        sheet = enumerate(read_csv(Path(self.sheets.pop(0))))
        rows = [{"presentation": row["presentation"], **self.said(picked(decisions, at))} for at, row in sheet]
        self.attempt(self.study.import_, rows)
        if close:
            self.attempt(self.study.close_round, "Ill", cohort)

    @rule(part=parts, answer=answers)
    def adjudicate(self, part, answer):
        self.attempt(self.study.adjudicate, part, **self.said(answer, "label"), reason="Measured", by="Q")

    @rule(cohort=cohorts, answer=answers, attempts=st.lists(predictions, max_size=2))
    def settle_and_freeze(self, cohort, answer, attempts):
        if (found := self.attempt(self.study.disputes, cohort)) and found.disputes:
            ruling = self.said(answer, "label") | {"reason": "Measured", "by": "Q"}
            rulings = [{"part": dispute.part, **ruling} for dispute in found.disputes]
            self.attempt(self.study.adjudicate_sheet, rulings)
        if frozen := self.attempt(self.study.freeze, self.new_name(), cohort):
            self.snapshots[frozen.name] = frozen.snapshot_hash
            for decisions in attempts:
                self.evaluate_and_gate(decisions)

    @rule(kind=st.sampled_from(["specification", "repeatability", "after-results"]))
    def attest(self, kind):
        self.attempt(self.study.attest, kind, "Reviewed")

    @precondition(lambda self: self.snapshots)
    @rule(pick=picks)
    def reopen(self, pick):
        self.attempt(self.study.reopen, picked(list(self.snapshots), pick), "camera", "New lens")

    @precondition(lambda self: self.snapshots)
    @rule(decisions=predictions)
    def evaluate_and_gate(self, decisions):
        name, model = list(self.snapshots)[-1], Path(__file__)
        every = sorted({part for names in PARTS.values() for part in names})
        rows = [{"part": part, **self.said(picked(decisions, at), "prediction")} for at, part in enumerate(every)]
        self.attempt(self.study.evaluate, name, rows, model=model, preprocessing=model)
        if (gate := self.attempt(self.study.gate, name)) is not None:
            assert gate.verification.verified

    @precondition(lambda self: self.snapshots)
    @rule(pick=picks, audit=st.booleans())
    def bundle(self, pick, audit):
        name, out = picked(list(self.snapshots), pick), self.folder / self.new_name()
        records = self.study.state.records(ModelEvaluated)
        evaluation = next((f"eval-{r.event.number}" for r in reversed(records) if r.event.reference == name), None)
        if self.attempt(self.study.bundle, name, out, evaluation=evaluation, audit=audit):
            result = verify(out, trust=self.study.identity.key, home=self.folder / "stranger")
            assert (result.verified, result.snapshot_hash) == (True, self.snapshots[name]), result

    @rule(role=st.sampled_from(["recorder", "adjudicator", "owner", None]))
    def grant_or_revoke(self, role):
        self.attempt(self.study.grant if role else self.study.revoke, "other", role or "Left")

    @rule(part=parts)
    def read(self, part):
        self.attempt(self.study.status)
        self.attempt(self.study.log, part)
        self.attempt(self.study.log, exceptions=True)

    @invariant()
    def the_ledger_verifies_and_replays(self):
        result, report = self.study.verify(), outcome(self.study.report)
        assert result.verified, result
        assert (result.checks[4].name, result.checks[4].outcome == "passed") == ("snapshots", bool(self.snapshots))
        with Study.open(self.path, home=self.home) as fresh:
            assert outcome(fresh.report) == report
        assert self.reports.setdefault(result.size, report) == report
        for size in {picked(list(self.reports), result.size), *list(self.reports)[-2:-1]}:
            then = outcome(lambda size=size: self.study.report(at=size))
            assert then == self.reports[size] or "round" in (then if isinstance(then, str) else "")


class CommandsOnObjects(Commands):
    kinds = ("regions", "segments", "category")


TestCommands, TestCommandsOnObjects = Commands.TestCase, CommandsOnObjects.TestCase
TestCommands.settings = TestCommandsOnObjects.settings = settings(max_examples=6, stateful_step_count=20)
