"""The REST API, as a user's script would call it."""

import csv
import io

import requests

from perc.metrics import pairwise
from tests.support.servers import wait_until


def encode_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


class Client:
    def __init__(self, url, token):
        self.url, self.token = url, token

    def request(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        return requests.request(method, f"{self.url}/api/v1{path}", headers=headers, timeout=300, **options)

    def call(self, method, path, **options):
        response = self.request(method, path, **options)
        assert response.ok, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def create_project(self, records=None, truth=None, **options):
        project = RemoteProject(self, self.call("POST", "/projects", json={"name": "Test", **options})["id"])
        if records:
            project.upload("records", records)
        if truth:
            project.upload("truth", [{"id": id, "entity": entity} for id, entity in truth.items()])
        return project


class RemoteProject:
    def __init__(self, client, id):
        self.client, self.id, self.path = client, id, f"/projects/{id}"

    def get(self, path="", **query):
        return self.client.call("GET", self.path + path, params=query)

    def post(self, path, **body):
        return self.client.call("POST", f"{self.path}/{path}", json=body or None)

    def patch(self, path="", **body):
        return self.client.call("PATCH", self.path + path, json=body)

    def upload(self, kind, rows, name="upload.csv", **form):
        data = rows if isinstance(rows, bytes) else encode_csv(rows)
        return self.client.call("POST", f"{self.path}/{kind}", files={"file": (name, data)}, data=form)

    def list_items(self, kind):
        items, offset = [], 0
        while offset is not None:
            page = self.get(f"/{kind}", offset=offset, limit=1000)
            items, offset = items + page["items"], page["next_offset"]
        return items

    def download_csv(self, name, **query):
        response = self.client.request("GET", f"{self.path}/{name}.csv", params=query)
        assert response.ok, response.text
        return list(csv.DictReader(io.StringIO(response.content.decode(), newline="")))

    def get_clusters(self, **query):
        return {row["id"]: row["entity"] for row in self.download_csv("clusters", **query)}

    def compute_f1(self, truth):
        clusters = self.get_clusters()
        return pairwise([clusters[id] for id in truth], list(truth.values())).f1

    def wait_for_state(self, state, timeout=300):
        wait_until(lambda: self.get()["state"] == state, timeout, interval=0.25)
        return self.get()
