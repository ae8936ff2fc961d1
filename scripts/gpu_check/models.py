"""Records a few training steps of TorchBench's models, with random weights."""
import tarfile

from .records import WHOLE_RUN
from .rig import CheckFailed, Json, Rig, trouble_of

# One of each package comes first, in case time runs out.
MODELS = [
    ("torchvision", "resnet50"), ("timm", "vit_small_patch16_224"), ("transformers", "bert"),
    ("transformers", "gpt2"), ("timm", "efficientnet_b0"), ("torchvision", "mobilenet_v3_large"),
    ("torchvision", "vgg16"), ("timm", "regnety_032"), ("torchvision", "densenet121")]
SECONDS_FOR_ONE = 25


def record(rig: Rig) -> Json:
    packages = rig.run_plain("describe")["packages"]
    recorded: Json = {}
    with tarfile.open(rig.out / "traces.tar", "w") as archive:
        for package, model in MODELS:
            name = f"{package}-{model}.json.gz"
            if package not in packages or rig.seconds_left < SECONDS_FOR_ONE:
                reason = "time ran out" if package in packages else f"there is no {package}"
                recorded[name] = {"skipped": reason}
                print(f"skip {name}: {reason}")
                continue
            try:
                run = rig.run_traced(WHOLE_RUN, "model", package, model, name=name)
            except CheckFailed as failure:
                rig.expect(False, str(failure))
                continue
            archive.add(run.recording, name)
            totals = rig.ask_penrose("inspect", run.recording)
            recorded[name] = {key: totals[key] for key in ("kernels", "kernel_ns", "classes")}
            rig.expect(totals["kernels"] > 0 and not trouble_of(run.summary),
                       " ".join([f"{name}: {totals['kernels']} kernels", *trouble_of(run.summary)]))
    return {"traces": recorded}
