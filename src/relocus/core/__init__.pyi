from .fit.mds import joint_mds as joint_mds
from .stats.prim import prim as prim
from .stats.shuffle import shuffle_test as shuffle_test
