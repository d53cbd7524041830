"""The Experiment of Katib v0.19, as its webhook reads it. Its CRD has no schema."""

from tfgen.checks.schema.notation import (
    NOT_NEGATIVE,
    POSITIVE,
    REQUIRED,
    Crd,
    boolean,
    fields,
    int32,
    list_of,
    map_of,
    one_of,
    ref,
    resource,
    text,
)

API_VERSION = "kubeflow.org/v1beta1"

_COLLECTORS = ("StdOut", "File", "TensorFlowEvent", "PrometheusMetric", "Custom", "Push")

_DEFINITIONS = {
    "Experiment": resource("ExperimentSpec"),
    "ExperimentSpec": fields(
        objective=ref("Objective", REQUIRED),
        algorithm=ref("Algorithm", REQUIRED),
        parameters=list_of(ref("SearchParameter")),
        trialTemplate=ref("TrialTemplate", REQUIRED),
        parallelTrialCount=int32(POSITIVE),
        maxTrialCount=int32(POSITIVE),
        maxFailedTrialCount=int32(NOT_NEGATIVE),
        metricsCollectorSpec=ref("MetricsCollectorSpec"),
        earlyStopping=ref("Algorithm"),
        nasConfig=ref("NasConfig"),
        resumePolicy=text(one_of("Never", "LongRunning", "FromVolume")),
    ),
    "Objective": fields(
        type=text(REQUIRED, one_of("minimize", "maximize")),
        goal={"type": "number"},
        objectiveMetricName=text(REQUIRED),
        additionalMetricNames=list_of(text()),
        metricStrategies=list_of(ref("MetricStrategy")),
    ),
    "MetricStrategy": fields(name=text(), value=text(one_of("min", "max", "latest"))),
    "Algorithm": fields(
        algorithmName=text(REQUIRED), algorithmSettings=list_of(ref("AlgorithmSetting"))
    ),
    "AlgorithmSetting": fields(name=text(REQUIRED), value=text()),
    "SearchParameter": fields(
        name=text(REQUIRED),
        parameterType=text(REQUIRED, one_of("int", "double", "categorical", "discrete")),
        feasibleSpace=ref("FeasibleSpace", REQUIRED),
    ),
    "FeasibleSpace": fields(
        min=text(),
        max=text(),
        step=text(),
        list=list_of(text()),
        distribution=text(one_of("uniform", "logUniform", "normal", "logNormal", "unknown")),
    ),
    "TrialTemplate": fields(
        primaryContainerName=text(),
        primaryPodLabels=map_of(text()),
        successCondition=text(),
        failureCondition=text(),
        retain=boolean(),
        trialParameters=list_of(ref("TrialParameter"), REQUIRED),
        trialSpec={"type": "object"},
        configMap=ref("TemplateSource"),
    ),
    "TrialParameter": fields(name=text(REQUIRED), reference=text(REQUIRED), description=text()),
    "TemplateSource": fields(
        configMapName=text(REQUIRED), configMapNamespace=text(REQUIRED), templatePath=text(REQUIRED)
    ),
    "MetricsCollectorSpec": fields(collector=ref("Collector"), source=ref("MetricsSource")),
    "Collector": fields(
        kind=text(REQUIRED, one_of(*_COLLECTORS)), customCollector=ref("Container")
    ),
    "MetricsSource": fields(
        fileSystemPath=ref("MetricsPath"), filter=ref("MetricsFilter"), httpGet=ref("HTTPGetAction")
    ),
    "MetricsPath": fields(path=text(), kind=text(), format=text()),
    "MetricsFilter": fields(metricsFormat=list_of(text())),
    "NasConfig": fields(graphConfig=ref("GraphConfig"), operations=list_of(ref("Operation"))),
    "GraphConfig": fields(
        numLayers=int32(), inputSizes=list_of(int32()), outputSizes=list_of(int32())
    ),
    "Operation": fields(operationType=text(REQUIRED), parameters=list_of(ref("SearchParameter"))),
}

CRD = Crd(_DEFINITIONS, {}, {}, is_only_decoded=True)
