"""The JSON API: everything in the console but verdicts."""

from fastapi import HTTPException, Response
from pydantic import BaseModel, ConfigDict


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def jpeg(data: bytes | None) -> Response:
    if data is None:
        raise HTTPException(404, "There is no such image")
    return Response(data, media_type="image/jpeg")


def download(data: bytes | str, name: str, media_type: str = "application/zip") -> Response:
    return Response(data, media_type=media_type, headers={"content-disposition": f'attachment; filename="{name}"'})
