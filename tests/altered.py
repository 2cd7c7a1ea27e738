"""Results with a part changed, to make the cases that no input gives easily."""

from dataclasses import replace

from relocus import Pair
from relocus.core.base.genome import Interval
from relocus.core.model.structures import Imported


def with_structures(pair, **changes):
    return Pair.of(replace(pair.frame, structures=replace(pair.frame.structures, **changes)))


def with_annotations(pair, **changes):
    return Pair.of(pair.frame.annotated(**changes))


def with_bins(pair, *, chrom=None, chrom_length=None, **changes):
    region = pair.frame.bins.region
    bins = replace(
        pair.frame.bins,
        regions=(Interval(chrom or region.chrom, region.start, region.end),),
        chrom_lengths=(chrom_length or pair.chrom_length,),
        **changes,
    )
    return with_structures(pair, bins=bins)


def without_maps(pair):
    """The pair as if another program had made its structures."""
    source = Imported(("a", "b"), ("0", "1"), ("", ""), aligned=False, dropped=0, numbered=False)
    structures = replace(pair.frame.structures, source=source)
    return Pair.of(replace(pair.frame, structures=structures, contacts=None, checks=None))
