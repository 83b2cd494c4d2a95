from bnkit.classifiers.presets import TAN


class AutoClassifier(TAN):
    pass
