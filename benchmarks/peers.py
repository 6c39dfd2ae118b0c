"""The loops that painter is timed against. Each prints its images a second, without start-up.

    python benchmarks/peers.py paper|tuned|timm FOLDER

Weights are random, which changes no timing. The SVM is fitted beforehand on 5,000 generated
embeddings of 62 classes. Like painter, they use a GPU if there is one.
"""

import sys
import time
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from sklearn.svm import SVC
from torchvision import transforms

from painter_core.embeddings.device import best_device, best_precision
from painter_core.parallel import cores
from painter_core.recipes.loading import load_recipe


class Images(torch.utils.data.Dataset):
    def __init__(self, folder, backbone):
        self.paths = sorted(Path(folder).iterdir())
        self.transform = transforms.Compose(
            [
                transforms.Resize((backbone.crop_from or backbone.size,) * 2),
                transforms.CenterCrop(backbone.size),
                transforms.ToTensor(),
                transforms.Normalize([0.5] * 3, [0.25] * 3),
            ]
        )

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        return self.transform(Image.open(self.paths[index]).convert("RGB"))


def fitted_svm(width):
    rng, labels = np.random.default_rng(0), np.arange(5000) % 62
    return SVC().fit(
        0.3 * rng.normal(size=(62, width))[labels] + rng.normal(size=(5000, width)), labels
    )


@torch.inference_mode()
def main(peer, folder):
    backbone = load_recipe("default" if peer == "timm" else "paper-large").backbone
    sized = {"img_size": backbone.size} if peer == "timm" else {}
    network = timm.create_model(backbone.name, num_classes=0, **sized).eval()
    svm = None if peer == "timm" else fitted_svm(network.num_features)
    form = {"device": best_device()}
    if peer == "tuned":
        form |= {"dtype": best_precision(best_device()), "memory_format": torch.channels_last}
    network.to(**form)
    images = Images(folder, backbone)
    loader = torch.utils.data.DataLoader(images, 16, num_workers=cores() * (peer == "tuned"))
    network(torch.stack([images[0]] * 16).to(**form))  # a GPU loads its kernels on first use

    started = time.perf_counter()
    for batch in loader:
        embeddings = network(batch.to(**form)).float().cpu().numpy()
        if svm:
            svm.predict(embeddings)
    print(len(loader.dataset) / (time.perf_counter() - started))


if __name__ == "__main__":
    main(*sys.argv[1:])
