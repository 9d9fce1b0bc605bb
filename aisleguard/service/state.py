"""A running service's parts, and how a route finds them."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from pydantic import BaseModel

from aisleguard.service.errands import Errands
from aisleguard.service.job_runner import JobRunner
from aisleguard.service.jobs import Job, Jobs, Kind
from aisleguard.service.settings import Settings


class Accepted(BaseModel):
    id: str


class Problem(BaseModel):
    detail: str


@dataclass(frozen=True)
class Service:
    settings: Settings
    jobs: Jobs
    job_runner: JobRunner
    errands: Errands

    def find(self, kind: Kind, job_id: str) -> Job:
        job = self.jobs.get(job_id)
        if job is None or job.kind != kind:
            raise HTTPException(404, f"there is no such {kind}")
        return job

    def finished_study(self, job_id: str) -> Job:
        study = self.find("study", job_id)
        if study.status != "done":
            raise HTTPException(409, f"the study has no results: its status is {study.status}")
        return study


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Running = Annotated[Service, Depends(_service)]
