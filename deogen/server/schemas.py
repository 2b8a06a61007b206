"""The bodies of the API, as its OpenAPI page describes them."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from deogen.prediction.result import Prediction
from deogen.report.results import MOST_VARIANTS


class Result(BaseModel):
    """One variant's result, as in `deogen predict --format json`."""

    input: str | None = Field(description="The variant as it was given.")
    accession: str | None = Field(examples=["P36897"])
    gene: str | None = Field(examples=["TGFBR1"])
    variant: str | None = Field(examples=["N45S"])
    status: str = Field(description="ok, or why there is no score.", examples=["ok"])
    reason: str | None = Field(description="Unless ok: the cause and the way forward.")
    score: float | None = Field(description="From 0 to 1; higher is more damaging.")
    prediction: Literal["deleterious", "benign"] | None
    evidence: str | None = Field(description="As PP3_moderate, BP4_supporting or indeterminate.")
    transcript: str | None = Field(description="The transcript that was used, if any.")
    note: str | None = Field(description="What else the reader should know.")
    in_training: bool | None = Field(description="Whether the variant was a training label.")
    model: str = Field(description="The model's name and version.")
    alignment_depth: int | None = Field(description="Homologs in the protein's alignment.")
    effect: float | None = Field(description="Molecular effect, where the model has one.")
    evidence_score: float | None = Field(description="From 0 to 1, from the change alone.")
    evidence_points: int | None = Field(description="The level in ACMG/AMP points, from -8 to 8.")
    known: str | None = Field(description="UniProt's class for the variant, with its diseases.")
    coding_change: str | None = Field(description="The change of DNA on `transcript`, if known.")
    baseline: float | None = Field(None, description="With explain. Plus contributions: the score.")
    contributions: dict[str, float] | None = Field(None, description="With explain; by code.")
    features: dict[str, float | None] | None = Field(None, description="With explain; by code.")


class Driver(BaseModel):
    """One group of features, with the input that drove its contribution."""

    code: str
    name: str
    about: Literal["change", "gene"]
    contribution: float
    input: str
    value: float | None
    finding: str = Field(description="What the value says, in words; empty if nothing.")
    opposed: bool = Field(description="The contribution goes against the finding.")


class Explanation(BaseModel):
    result: Result
    withheld: str | None = Field(
        description="Why evidence_score's level is not given, if it is not."
    )
    from_change: float = Field(description="With from_gene and the result's baseline: the score.")
    from_gene: float
    drivers: list[Driver]
    summary: str
    report_text: str = Field(description="A paragraph to paste into a report.")
    context: dict[str, str] = Field(description="What is known around it. Not part of the score.")
    links: dict[str, str]

    @classmethod
    def of(cls, prediction: Prediction) -> Self:
        drivers = [Driver.model_validate(one, from_attributes=True) for one in prediction.drivers]
        return cls(
            result=Result(**prediction.as_dict(explain=True)),
            withheld=prediction.withheld.note or None,
            from_change=sum(one.contribution for one in drivers if one.about == "change"),
            from_gene=sum(one.contribution for one in drivers if one.about == "gene"),
            drivers=drivers,
            summary=prediction.summary,
            report_text=prediction.report_text,
            context=dict(prediction.context.lines()),
            links=prediction.context.links,
        )


class Batch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    variants: list[str | Annotated[list[str], Field(min_length=2, max_length=2)]] = Field(
        max_length=MOST_VARIANTS,
        fail_fast=True,
        description="Each is a whole variant, or a protein and a change.",
        examples=[["P36897 N45S", "TP53:p.Arg175His", ["BRCA1", "C61G"]]],
    )
    protein: str | None = Field(
        None, description="The protein of variants that name none.", examples=[None]
    )


class FoundProtein(BaseModel):
    accession: str
    gene: str
    entry_name: str
    name: str
    length: int


class Health(BaseModel):
    status: Literal["ok"]
    version: str
    models: dict[str, str] = Field(description="Each model's version, by the name to ask for.")


class Refusal(BaseModel):
    status: str = Field(
        description="A variant's status; or bad_request, unusable_file, too_large or unavailable.",
        examples=["reference_mismatch"],
    )
    reason: str = Field(description="The sentence that the command line would print.")
