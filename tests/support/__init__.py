"""What the tests share: an API client, operator processes, a stand-in kubelet and builders for manifests."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
