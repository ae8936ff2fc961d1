"""Reads each counter route while the GPU trains a model."""
from statistics import mean

from .rig import Json, Rig

NVML = ["utilization", "memory_in_use", "power"]
GPM = ["sm", "occupancy", "tensor", "dram"]
# A route that the machine's set-up forbids is reported, and is no fault of ours.
FORBIDDEN = ["needs root", "has no GPM", "Not Supported", "Insufficient Permissions", "DCGM",
             "no known set of metrics", "does not allow it", "needs CUPTI 12.6"]


def is_forbidden(reason: str) -> bool:
    return any(words in reason for words in FORBIDDEN)


def read_each_route(rig: Rig) -> Json:
    with rig.start(rig.workload("load")) as load:
        rig.await_file(rig.answer_file, load)
        diagnosis = rig.ask_penrose("doctor", "--pm-sampling")
    findings = {finding["subject"]: finding for finding in diagnosis["findings"]}
    rig.expect(findings["Tracing"]["works"], findings["Tracing"]["detail"])
    rig.expect(bool(diagnosis["gpus"]), "NVML shows a GPU")
    if not diagnosis["gpus"]:
        return diagnosis
    number, gpu = max(enumerate(diagnosis["gpus"]),
                      key=lambda entry: float(entry[1]["values"].get("utilization", 0)))
    for counter in NVML + GPM:
        if counter in gpu["values"]:
            value = gpu["values"][counter]
            rig.expect(0 < value <= 110, f"{counter} under load is {value:.1f}%")
        else:
            reason = gpu["missing"].get(counter, "no reason is given")
            rig.expect(is_forbidden(reason), f"{counter} is missing: {reason}")

    samples = gpu.pop("pm_samples")
    gpu["pm_means"] = {counter: mean(s[counter] for s in samples if counter in s)
                       for counter in {counter for sample in samples for counter in sample}}
    sampling = findings[f"GPU {number} PM sampling"]
    rig.expect(bool(samples) or is_forbidden(sampling["detail"]),
               f"PM sampling: {sampling['detail']}")
    for counter, value in sorted(gpu["pm_means"].items()):
        rig.expect(0 < value <= 110, f"{counter} by PM sampling is {value:.1f}%")
    return {"findings": diagnosis["findings"], "gpu": {**gpu, "uuid": None}}
