"""A running service's parts, and how a route finds them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from pydantic import BaseModel

from aisleguard.service.errands import Errands
from aisleguard.service.job_runner import JobRunner
from aisleguard.service.jobs import JobQueue, Kind, ServiceJob
from aisleguard.service.settings import ServiceSettings


class Accepted(BaseModel):
    id: str


class Problem(BaseModel):
    detail: str


@dataclass(frozen=True)
class Service:
    settings: ServiceSettings
    jobs: JobQueue
    job_runner: JobRunner
    errands: Errands

    def find(self, kind: Kind, job_id: str) -> ServiceJob:
        job = self.jobs.get(job_id)
        if job is None or job.kind != kind:
            raise HTTPException(404, f"there is no such {kind}")
        return job

    def finished_run(self, job_id: str) -> Path:
        """The run folder of a study that is done."""
        study = self.find("study", job_id)
        if study.status != "done":
            raise HTTPException(409, f"the study has no results: its status is {study.status}")
        return self.settings.run(study.id)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Running = Annotated[Service, Depends(_service)]
