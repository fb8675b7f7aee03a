"""Estimates a clustering's quality without ground truth, from answers on a stratified random sample."""

from perc.audit.audit import Audit, build_strata
from perc.audit.estimator import Interval, Quality, StratifiedEstimator
from perc.audit.strata import Stratum

__all__ = ["Audit", "Interval", "Quality", "StratifiedEstimator", "Stratum", "build_strata"]
