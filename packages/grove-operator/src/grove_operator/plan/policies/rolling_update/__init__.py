"""The RollingRecreate strategy, and what the other strategies share with it.

`replica_order` selects one set replica at a time. In that replica each standalone clique and each group first records
its own `progress`. It then replaces its units, one `step` at a time, and may add `surge` units meanwhile.
"""
