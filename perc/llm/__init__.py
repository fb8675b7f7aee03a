"""Ask a language model about pairs of records, through any OpenAI-compatible endpoint."""

MODEL_WORKER = "language-model"  # the worker id of a model's answers, in exports and imports too
DEFAULT_QUESTION = "Are these two the same?"
DEFAULT_MAX_ANSWERS = 1000
DEFAULT_CONCURRENCY = 4
DEFAULT_MAX_OUTPUT_TOKENS = 1000
DEFAULT_TIMEOUT = 120

# By `Resolver.get_stop_reason`, or by the limit that was reached.
STOP_MESSAGES = {
    "uninformative": "The model was stopped because its answers are no better than chance.",
    "settled": "The model has answered every pair that is worth asking it.",
    "exhausted": "No pair is left to ask the model.",
    "max_answers": "The model reached its answer limit.",
    "budget": "The budget does not cover another call to the model.",
    "project_stopped": "The model was stopped with the project.",
    "excluded": "The model was stopped because its answers are excluded.",
}


def compute_batch_size(answer_count: int) -> int:
    """Start small, because early answers show whether the model is worth asking."""
    return min(max(20, answer_count // 4), 1000)
