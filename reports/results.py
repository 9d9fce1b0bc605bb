"""The results of a study, as in results.json."""

from dataclasses import dataclass, field

from reports.summary import Record

FORMAT = 1


@dataclass
class Results:
    scenario: Record
    shifts: list[Record]
    summary: list[Record]
    training: list[Record]
    verdicts: list[Record]
    findings: list[Record] = field(default_factory=list)  # each with a `kind` and a `text`
    run: Record = field(default_factory=dict)  # the command, versions, and the keys left to their defaults

    def as_json(self) -> Record:
        return {"format": FORMAT, **vars(self)}
