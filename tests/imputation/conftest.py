import numpy as np
import pytest

import deogen


@pytest.fixture(scope="session")
def simulated():
    """Every missense change of SUMO1, with a made-up `truth` and a noisy `fitness`."""
    rows = deogen.scan("SUMO1").query("status == 'ok'").reset_index(drop=True)
    random = np.random.default_rng(0)
    truth = -4 * rows.effect.to_numpy(float) + random.normal(0, 0.6, 102)[rows.position]
    return rows[["variant", "position"]].assign(
        truth=truth, fitness=truth + random.normal(0, 0.3, len(rows))
    )


@pytest.fixture(scope="session")
def small(simulated):
    """Half of the changes of 30 positions."""
    return simulated.query("30 < position <= 60")[::2][["variant", "fitness"]].round(4)
