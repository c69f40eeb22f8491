"""How the rest of a walk answers footprints that land or lift at other times than were planned."""

from dataclasses import replace

import numpy as np

from ...geometry.arrays import Floats
from ...geometry.signals import smooth
from ..footfalls import Footfalls

_SLOWEST_SWING = 1.4  # times the planned one
_QUICKEST_SWING = 0.5
_DELAY_BLUR = 0.06  # strides
_SAME_TIME_S = 1e-4


def is_retimed(planned: Footfalls, now: Footfalls) -> bool:
    return bool(np.abs(np.r_[now.down - planned.down, now.up - planned.up]).max() > _SAME_TIME_S)


def waiting_for_landings(planned: list[Footfalls], now: list[Footfalls], leg: int) -> Footfalls:
    """A foot whose lift was left alone stays down for a late landing: its own, or its partner's that it waited for.

    Otherwise a delay would become a hop, or a step in slow motion. Each of `planned` has the contacts of its `now`.
    """
    was, falls, partner_was, partner = planned[leg], now[leg], planned[leg ^ 1], now[leg ^ 1]
    lifts, swings_s = was.up[:-1], was.down[1:] - was.up[:-1]
    landed = partner_was.locate(lifts)[0]
    is_handing_over = partner_was.up[landed] > lifts
    for_partner = lifts + np.where(is_handing_over, (partner.down - partner_was.down)[landed], 0)
    wanted = np.maximum(for_partner, falls.down[1:] - _SLOWEST_SWING * swings_s)
    up = np.maximum(lifts, np.minimum(wanted, falls.down[1:] - _QUICKEST_SWING * swings_s))
    is_left_alone = np.abs(falls.up[:-1] - lifts) < _SAME_TIME_S
    return replace(falls, up=np.r_[np.where(is_left_alone, up, falls.up[:-1]), falls.up[-1]])


def planned_times(planned: list[Footfalls], now: list[Footfalls], times: Floats, samples_per_stride: float) -> Floats:
    """For each time, the moment of the plan that the body should be at.

    It keeps time with most of the feet, but is never ahead for a foot that lifts late, or behind for an early landing.
    """
    was, moments = (np.concatenate([np.r_[each.down, each.up] for each in feet]) for feet in (planned, now))
    is_lift = np.concatenate([np.repeat([False, True], len(each)) for each in now])
    order = moments.argsort(kind="stable")
    delays, is_lift = (moments - was)[order], is_lift[order]
    usual = np.median([np.r_[delays[0], delays[:-1]], delays, np.r_[delays[1:], delays[-1]]], axis=0)
    delays = np.where(is_lift, np.maximum(usual, delays), np.minimum(usual, delays))
    delay = smooth(np.interp(times, moments[order], delays), _DELAY_BLUR * samples_per_stride)
    onwards: Floats = np.maximum.accumulate(times - delay)
    return onwards
