"""Icons and the sample dataset."""

from pathlib import Path

ICONS = Path(__file__).parent / "icons"
SAMPLE = Path(__file__).parent / "sample"
"""The first 1,000 training rows of Fashion-MNIST; see NOTICE.txt there."""

SAMPLE_CLASSES = (
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
)
