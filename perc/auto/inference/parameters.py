"""The tuned constants of inference and question selection. One set of values serves every table.

Log-odds are natural logarithms. A prior's strength is the number of observations that it is worth.
"""

from dataclasses import dataclass
from typing import NamedTuple


class Regime(NamedTuple):
    """A hypothesis on how far the text scores are off: standard deviations of the correction's weights."""

    probability: float  # before any answer
    intercept_scale: float
    slope_scale: float  # of the weight on the prior log-odds
    feature_scale: float  # of each weight on a standardised feature
    distrusts_text: bool


@dataclass(frozen=True)
class InferenceParameters:
    # People. A pair of values is for (untrusted, trusted) workers.
    prior_false_positive_rates: tuple[float, float] = (0.06, 0.015)
    prior_false_negative_rates: tuple[float, float] = (0.17, 0.02)
    prior_spammer_shares: tuple[float, float] = (0.1, 0.005)
    spammer_beta: tuple[float, float] = (2, 1.5)  # skewed: an unbroken run of "no" is more probably true
    crowd_prior_strength: float = 15
    worker_prior_strength: float = 7
    max_miss_rate: float = 0.5  # no plausible crowd rejects a larger share of the true matches
    text_bounds: tuple[float, float] = (-6, 3.5)  # on the text's evidence against a "yes", and a "no"
    max_context_log_odds: float = 6  # the same for a clustering's evidence, either way

    # Appearances. Given the crowd's error rate e, the expected share of ambiguous pairs is gain * e, and
    # that of misleading pairs is minimum + gain * e ** 2.
    ambiguous_gain: float = 0.2
    min_misleading_share: float = 0.004
    misleading_gain: float = 0.5
    # Of a misleading (non-match, match). Not 1 and 0, so that enough unanimous votes outweigh any text score.
    misleading_perceptions: tuple[float, float] = (0.6, 0.15)
    appearance_prior_strength: float = 300  # high, because answers alone say little about appearances
    difficulty_levels: tuple[float, ...] = (0, 2, 3, 4, 4.5)  # equally probable, in log-odds
    non_match_difficulty_ratio: float = 0.6  # of a non-match's difficulty to a match's
    clear_log_odds: float = 6  # difficulty falls to 0 as the text's log-odds for the truth rise to this
    careless_miss_rate: float = 0.25  # workers who miss fewer matches get proportionally less difficulty

    # Language models. The rates are by bin of trigram similarity, near GPT-4o-mini's on product data.
    model_similarity_boundaries: tuple[float, ...] = (0.2, 0.35, 0.5, 0.65)
    model_false_positive_rates: tuple[float, ...] = (0.03, 0.04, 0.12, 0.25, 0.4)
    model_false_negative_rates: tuple[float, ...] = (0.2, 0.15, 0.1, 0.08, 0.06)
    model_prior_strength: float = 20
    min_model_vote_weight: float = 0.35  # however many near-identical pairs it has answered
    useless_model_probability: float = 0.2
    max_useless_probability: float = 0.5  # of a model whose votes still count
    min_decided_share: float = 0.1  # of a model's answers; one that abstains more often is useless

    # Calibration
    regimes: tuple[Regime, ...] = (
        Regime(0.9, 0.8, 0.15, 0.25, distrusts_text=False),  # the scores are about right
        Regime(0.1, 4.0, 0.5, 1.0, distrusts_text=True),  # they are wrong, or "same" means something else
    )
    # Large weights extrapolate badly, so the last regime is used only when it is this probable.
    min_distrust_probability: float = 0.999
    outlier_share: float = 0.02  # of the candidates, whose score says the opposite of the truth
    iteration_count: int = 8  # of the alternating fit of the weights and the workers
    min_feature_deviation: float = 0.05  # added to a feature's standard deviation before scaling
    correlated_error_share: float = 1 / 20  # the part of the squared worker error that does not average out
    difficulty_error_weight: float = 4  # the same for the squared share of pairs missed for their difficulty
    sample_size: int = 3000  # candidates used for self-training and to estimate the learning gain
    self_training_weight: float = 100  # a clustering counts as up to this many labelled uncertain pairs
    size_shift_scale: float = 0.15  # prior standard deviation of `ClusterPriors.size_shift`
    duplicate_log_odds: tuple[float, float] = (10, 2)  # of identical records: (by default, after a "no")

    # Agglomeration
    unscored_pair_weight: float = 0.3  # below 1: closer neighbours may have displaced a pair from blocking
    text_probability_bounds: tuple[float, float] = (0.002, 0.9999)
    cluster_size_gain: float = 0.2  # the mean of many pairs is surer than one, but far less than their sum
    # On real tables, sure scores are wrong more often than they say. Two clusters' log-odds stay within
    # offset + slope * their mean's, plus, for a match, gain * the logarithm of the smaller cluster's size.
    tail_offsets: tuple[float, float] = (-3, 1)
    tail_slope: float = 0.6
    tail_size_gain: float = 0.4
    # Ordering merges by their votes would collect the wrong votes on one cut, and then believe them.
    vote_weight_in_piece_order: float = 0.1
    parallel_merge_log_odds: float = 2.0  # above this, several clusters may join one in the same round
    # A subcluster below this is a piece of its own. Were one wrong "no" enough, such pieces would merge
    # with each other, and their votes together would split a correct cluster.
    weak_cut_log_odds: float = 0.7
    move_probability: float = 0.15  # that a misplaced subcluster belongs to a cluster it was compared with
    prior_share_above_two: float = 0.3  # of the entities with duplicates, those with three or more records
    outlier_size_quantile: float = 0.99  # among the clusters with duplicates
    min_size_sample_count: int = 300  # with fewer of those, no size is an outlier
    max_size_penalty: float = 2.0  # in log-odds, so that sure scores or answers outweigh it
    third_record_weight: float = 0.6  # below 1, because the text scores already reflect competing pairs
    answers_to_validate_scores: int = 250

    # Large tables
    min_regional_record_count: int = 20_000  # from this size, most rounds estimate only a region
    first_refit_answer_count: int = 25  # the whole is refitted at this many answers, and at each doubling
    min_appended_log_odds: float = -4.0  # of the candidates of an appended record that its region holds
    min_region_cut_count: int = 300  # untested cuts that questions are chosen from

    # Textless records
    false_negative_log_odds: float = 1.3  # the approximate weight of one wrong "no"
    atypical_share: float = 0.08  # of the matching cuts, on which most answers are wrong
    atypical_vote_weights: tuple[float, float] = (0.8, 0.4)  # of a ("yes", "no") on such a cut
    max_vector_probability: float = 0.998
    vector_size_gain: float = 0.25  # log-odds per logarithm of the number of scored pairs
    match_rate_prior_strength: float = 8  # comparisons after which a cluster's own match rate dominates
    growth_exponent: float = 0.7  # 0 values a cluster at its present size, and 1 at its expected size

    # Question selection
    min_expected_gain: float = 0.004  # record pairs corrected per answer; scaled up where matches are many
    model_cost_ratio: float = 0.05  # of a language model's answer to a person's
    learning_gain_weight: float = 2.0  # of a question's gain for the calibration, against its direct gain
    pending_discount: float = 0.3  # factor on a cut's gain for each pending answer, which may settle it
    initial_sample_count: float = 25  # stratified random questions, mostly among the first 150
    sample_share: float = 0.03  # of all questions, in addition
    sample_strata: tuple[float, ...] = (-5, -2, 0, 2, 4, 6)  # log-odds boundaries
    sample_shares: tuple[float, ...] = (0.12, 0.12, 0.12, 0.12, 0.12, 0.12, 0.28)  # one per stratum
    max_pairs_examined: int = 40  # per cut, in search of a pair without answers
    repeated_record_penalty: float = (
        0.05  # on the logarithm of a pair's gain, per earlier question on a record
    )
    max_useful_error_rate: float = 0.85  # false positive plus false negative rate
    min_reliable_contrast: float = 0.6  # above that error rate, only workers with 1 - error over this count
    # Below this probability of being useless, a model needs twice `min_answers_to_stop`.
    early_stop_probability: float = 0.999
    min_answers_to_stop: tuple[int, int] = (200, 50)  # from (people, a model), before they count as useless


DEFAULT_PARAMETERS = InferenceParameters()
