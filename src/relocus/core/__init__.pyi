from .fit.mds import joint_mds as joint_mds
from .stats.prim import prim as prim
from .stats.published import shuffle_test as shuffle_test
