"""A participant group whose members Prolific keeps out of the project's studies."""

from service.providers.prolific.api import ProlificApi


class Blocklist:
    def __init__(self, api: ProlificApi, group_id: str) -> None:
        self.api, self.group_id = api, group_id

    def attach_to_draft(self, study_id: str) -> None:
        """Add the group's filter to `study_id`. A published study's filters cannot change; its groups can."""
        filters = [{"filter_id": "participant_group_blocklist", "selected_values": [self.group_id]}]
        self.api.call("PATCH", f"studies/{study_id}", json={"filters": filters})

    def set_blocked(self, participant_id: str, is_blocked: bool) -> None:
        path = f"participant-groups/{self.group_id}/participants"
        self.api.call("POST" if is_blocked else "DELETE", path, json={"participant_ids": [participant_id]})


def ensure_blocklist(api: ProlificApi, workspace_project: str, name: str) -> Blocklist:
    """Return the group `name` in the workspace of `workspace_project`, and create it if there is none."""
    workspace = api.call("GET", f"projects/{workspace_project}")["workspace"]
    groups = api.iterate_items("participant-groups", workspace_id=workspace, active="true")
    group = next((row for row in groups if row["name"] == name), None) or api.call(
        "POST", "participant-groups", json={"workspace_id": workspace, "name": name}
    )
    return Blocklist(api, group["id"])
