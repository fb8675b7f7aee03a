from service.models import comparisons, quality  # noqa: F401  (so that Base knows every table)
from service.models.annotation import (
    UNFILLED_STATES,
    UNSETTLED_STATES,
    Lease,
    Question,
    Slot,
    SlotState,
    Worker,
    WorkerStatus,
)
from service.models.auth import ApiToken, FailedSignIn, SignIn
from service.models.base import Base, generate_id
from service.models.embeddings import EmbeddingRun, ImageEmbedding
from service.models.history import EntityChange, Membership, Round, RoundDiagnostics
from service.models.language_model import ModelCall, ModelOptions, ModelQuestion, ModelRun
from service.models.log import Event, EventKind, LedgerEntry
from service.models.media import MediaFile
from service.models.projects import ChunkBatch, Job, Project, ProjectState, ReasonCode, Step, Task
from service.models.records import FeatureCacheChunk, ImportedMatcher, Record, SearchSegment, TruthLabel
from service.models.uploads import QueuedUpload, UploadPart

__all__ = [
    "UNFILLED_STATES",
    "UNSETTLED_STATES",
    "ApiToken",
    "Base",
    "ChunkBatch",
    "EmbeddingRun",
    "EntityChange",
    "Event",
    "EventKind",
    "FailedSignIn",
    "FeatureCacheChunk",
    "ImageEmbedding",
    "ImportedMatcher",
    "Job",
    "Lease",
    "LedgerEntry",
    "MediaFile",
    "Membership",
    "ModelCall",
    "ModelOptions",
    "ModelQuestion",
    "ModelRun",
    "Project",
    "ProjectState",
    "Question",
    "QueuedUpload",
    "ReasonCode",
    "Record",
    "Round",
    "RoundDiagnostics",
    "SearchSegment",
    "SignIn",
    "Slot",
    "SlotState",
    "Step",
    "Task",
    "TruthLabel",
    "UploadPart",
    "Worker",
    "WorkerStatus",
    "generate_id",
]
