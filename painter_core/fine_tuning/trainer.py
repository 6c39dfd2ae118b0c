"""The training loop. It knows pixels and tensors, and nothing of where they are kept."""

import math
import time
from collections.abc import Callable

import numpy as np
import safetensors.torch
import timm
import torch
from torch import Tensor, nn

from painter_core.embeddings.device import best_device, best_precision, within_memory
from painter_core.embeddings.network import Network
from painter_core.errors import PainterError, UsageError
from painter_core.fine_tuning.history import Epoch, best_epoch
from painter_core.fine_tuning.pixels import Pixels, centre_crops, random_crops
from painter_core.parallel import cores
from painter_core.recipes.recipe import FineTuning

_CHECK_EVERY = 20  # reading the loss makes the CPU wait for the GPU


def layers_of(network: Network) -> list[list[str]]:
    """The names of the parameters in the stem, and then in each stage or block."""
    groups = timm.models.group_parameters(network.trunk, network.trunk.group_matcher(coarse=True))
    return [groups[number] for number in sorted(groups)]


class Trainer:
    """Each epoch has its own seed, so on a CPU a resumed run equals an unbroken one."""

    @within_memory()
    def __init__(self, network: Network, classes: int, settings: FineTuning) -> None:
        self.network, self.settings, self.device = network, settings, best_device()
        self.layers = layers_of(network)
        if max(settings.frozen_layers, settings.warmup_layers) > len(self.layers):
            raise UsageError(
                f"{network.backbone.name} has only {len(self.layers)} layers.",
                "Lower frozen_layers and warmup_layers.",
            )
        torch.set_num_threads(cores())
        torch.manual_seed(settings.seed)
        with torch.no_grad():
            size = network.backbone.size
            self.head = nn.Linear(network.eval()(torch.zeros(1, size, size, 3)).shape[1], classes)
        self.model = nn.Sequential(network, nn.Dropout(settings.dropout), self.head)
        self.model.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.precision = best_precision(self.device)
        if self.device.type == "cuda":
            self.precision = torch.float16 if self.precision == torch.float32 else self.precision
        self.scaler = torch.GradScaler(self.device.type, enabled=self.precision == torch.float16)
        self.optimizer = self._optimizer()
        self.history: list[Epoch] = []
        self._best: dict[str, Tensor] = {}

    def run_epoch(self, train: Pixels, val: Pixels, advance: Callable[[int], None]) -> None:
        started, number = time.monotonic(), len(self.history) + 1
        smaller = f"Try --set fine_tuning.batch_size={max(4, self.settings.batch_size // 2)}."
        with within_memory(smaller), torch.backends.cudnn.flags(enabled=True, benchmark=True):
            train_loss = self._learn(train, number, advance)
            val_loss, val_accuracy = self._validate(val)
        self.history.append(
            Epoch(
                epoch=number,
                train_loss=train_loss,
                val_loss=val_loss,
                val_accuracy=val_accuracy,
                seconds=time.monotonic() - started,
            )
        )
        if best_epoch(self.history).epoch == number:
            self._best = _copy(self.model.state_dict())

    def checkpoint(self) -> bytes:
        moments = {
            f"{index}.{name}": value
            for index, state in self.optimizer.state_dict()["state"].items()
            for name, value in state.items()
        }
        parts = {"model": self.model.state_dict(), "best": self._best, "optimizer": moments}
        flat = {f"{part}/{k}": v for part, tensors in parts.items() for k, v in tensors.items()}
        return safetensors.torch.save(_copy(flat))

    def resume(self, checkpoint: bytes, history: list[Epoch]) -> None:
        parts: dict[str, dict[str, Tensor]] = {"model": {}, "best": {}, "optimizer": {}}
        for key, tensor in safetensors.torch.load(checkpoint).items():
            part, name = key.split("/")
            parts[part][name] = tensor
        self.model.load_state_dict(parts["model"])
        state, parameters = self.optimizer.state_dict(), list(self.model.parameters())
        for key, tensor in parts["optimizer"].items():
            index, name = key.split(".")
            if tensor.dim():  # laid out like its parameter, which may be channels-last
                tensor = torch.empty_like(parameters[int(index)]).copy_(tensor)
            state["state"].setdefault(int(index), {})[name] = tensor
        self.optimizer.load_state_dict(state)
        self._best, self.history = parts["best"], list(history)

    def best(self) -> tuple[Network, bytes]:
        """The network and its last layer, at the epoch with the lowest validation loss."""
        self.model.load_state_dict(self._best)
        return self.network, safetensors.torch.save(_copy(self.head.state_dict()))

    def _optimizer(self) -> torch.optim.Optimizer:
        settings, parameters = self.settings, self.model.parameters()
        rate, decay = settings.learning_rate, settings.weight_decay
        if settings.optimizer == "sgd":
            return torch.optim.SGD(
                parameters, rate, momentum=0.9, nesterov=True, weight_decay=decay
            )
        return torch.optim.AdamW(parameters, rate, weight_decay=decay, fused=True)

    def _freeze(self, epoch: int) -> None:
        """A frozen layer keeps its batch statistics as well as its parameters."""
        settings = self.settings
        warming = settings.warmup_layers if epoch <= settings.warmup_epochs else 0
        layers = self.layers[: max(settings.frozen_layers, warming)]
        frozen = {name for layer in layers for name in layer}
        self.model.train()
        for name, parameter in self.network.trunk.named_parameters():
            parameter.requires_grad = name not in frozen
        for name, module in self.network.trunk.named_modules():
            if isinstance(module, nn.BatchNorm2d) and f"{name}.weight" in frozen:
                module.eval()

    def _rate(self, done: float) -> float:
        """A linear ramp and then a cosine, by the share of all steps that is done."""
        ramp = self.settings.ramp
        share = (
            done / ramp if done < ramp else (1 + math.cos(math.pi * (done - ramp) / (1 - ramp))) / 2
        )
        return self.settings.learning_rate * share

    def _logits(self, images: Tensor) -> Tensor:
        with torch.autocast(self.device.type, self.precision, self.precision != torch.float32):
            logits: Tensor = self.model(images)
        return logits.float()

    def _learn(self, train: Pixels, epoch: int, advance: Callable[[int], None]) -> float:
        settings, count = self.settings, len(train.labels)
        rng = np.random.default_rng([settings.seed, epoch])
        torch.manual_seed(int(rng.integers(2**32)))
        self._freeze(epoch)
        total, seen = torch.zeros((), device=self.device), 0
        batches = train.batches(rng.permutation(count), settings.batch_size, self.device)
        for step, (images, labels) in enumerate(batches):
            done = (epoch - 1 + (seen + len(labels) / 2) / count) / settings.epochs
            self.optimizer.param_groups[0]["lr"] = self._rate(done)
            logits = self._logits(random_crops(images, self.network.backbone.size, settings, rng))
            loss = nn.functional.cross_entropy(
                logits, labels, label_smoothing=settings.label_smoothing
            )
            self.optimizer.zero_grad()
            torch.autograd.backward(self.scaler.scale(loss))
            self.scaler.step(self.optimizer)
            self.scaler.update()
            total += loss.detach() * len(labels)
            seen += len(labels)
            advance(len(labels))
            if step % _CHECK_EVERY == 0:
                self._finite(total)
        return self._finite(total) / count

    @torch.no_grad()
    def _validate(self, val: Pixels) -> tuple[float, float]:
        self.model.eval()
        count, size = len(val.labels), self.network.backbone.size
        loss, right = torch.zeros(2, device=self.device)
        for images, labels in val.batches(np.arange(count), self.settings.batch_size, self.device):
            logits = self._logits(centre_crops(images, size))
            loss += nn.functional.cross_entropy(logits, labels, reduction="sum")
            right += (logits.argmax(1) == labels).sum()
        return self._finite(loss) / count, float(right) / count

    def _finite(self, loss: Tensor) -> float:
        if not math.isfinite(value := float(loss)):
            raise PainterError(
                f"The loss is not finite in epoch {len(self.history) + 1}: fine-tuning diverged.",
                f"Try --set fine_tuning.learning_rate={self.settings.learning_rate / 10:g}, "
                "or freeze more layers.",
            )
        return value


def _copy(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    layout = torch.contiguous_format
    return {k: v.detach().to("cpu", copy=True, memory_format=layout) for k, v in tensors.items()}
