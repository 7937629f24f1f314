"""Figures published by Begoug et al., MSR 2024, for `terraform_study.py` to show beside ours."""

MODELS = ("lightgbm", "rf", "et", "dt", "lr", "nb", "churn", "random")

# Table 2: the mean of each column over the 19 projects, and its "number of wins", in the order of MODELS.
MEANS = {
    "mcc": (0.212, 0.192, 0.146, 0.148, 0.170, 0.043, 0.099, -0.006),
    "g_mean": (0.627, 0.618, 0.595, 0.592, 0.641, 0.392, 0.465, 0.478),
    "auc": (0.708, 0.710, 0.664, 0.644, 0.660, 0.569, 0.569, 0.500),
}
WINS = {
    "mcc": (6, 3, 2, 4, 5, 1, 1, 0),
    "g_mean": (4, 2, 2, 4, 6, 1, 0, 0),
    "auc": (6, 3, 2, 2, 5, 0, 0, 0),
}

# Table 3, under the paper's short names.
TOP_FEATURES = {
    "kubespray": "DLa, La, Exp",
    "terraform-oci-oke": "ImplDepVars_delta, Owner, NetBlc",
    "cztack": "La, isLocals, TmpExpr",
    "mlstacks": "Conds_delta, NLd, RecentAge",
    "bosh-bootloader": "DLa, Kexp, ImplDepResr",
    "terraform-aws-gitlab-runner": "TmpExpr, SplatExpr_delta, DLa",
    "cloud-platform-infrastructure": "Owner, ElemObjs_delta, DLa",
    "az-hop": "Owner, ImplDepData, EditDistance",
    "magma": "Bexp, TextEntropy, DLa",
    "cloud-foundation-fabric": "DebugFunc, Exp, ElemObjs_delta",
    "ha-sap-terraform-deployments": "Bexp, EditDistance, IndexAccess",
    "Avere": "isAddDefault, Rexp, Kexp",
    "prime-simplereport": "Rexp, NLd, DLa",
    "psoxy": "EditDistance, isModule, SplatExpr_delta",
    "sap-automation": "LogiOpers_delta, DLd, Rexp",
    "terraform-aws-observability-accelerator": "EditDistance, Rexp, NLd",
    "terraform-hcloud-kube-hetzner": "La, isLocals, TextEntropy",
    "terraform-azurerm-vmseries-modules": "DLa, isAddValue, CompOpers_delta",
    "terraform-aws-eks": "FnCall_delta, TextEntropy, ElemObjs_delta",
}

# Table 4: AUC after training on the old third and on the recent one.
DRIFT_AUC = {
    "kubespray": (0.550, 0.618),
    "terraform-oci-oke": (0.618, 0.589),
    "cztack": (0.712, 0.750),
    "mlstacks": (0.460, 0.697),
    "bosh-bootloader": (0.613, 0.653),
    "terraform-aws-gitlab-runner": (0.611, 0.651),
    "cloud-platform-infrastructure": (0.590, 0.504),
    "az-hop": (0.533, 0.582),
    "magma": (0.686, 0.616),
    "cloud-foundation-fabric": (0.554, 0.577),
    "ha-sap-terraform-deployments": (0.665, 0.736),
    "Avere": (0.555, 0.714),
    "prime-simplereport": (0.678, 0.775),
    "psoxy": (0.536, 0.699),
    "sap-automation": (0.669, 0.639),
    "terraform-aws-observability-accelerator": (0.437, 0.598),
    "terraform-hcloud-kube-hetzner": (0.603, 0.702),
    "terraform-azurerm-vmseries-modules": (0.683, 0.570),
    "terraform-aws-eks": (0.695, 0.709),
}
DRIFT_WINS = {"mcc": (6, 15), "g_mean": (8, 13), "auc": (5, 14)}
