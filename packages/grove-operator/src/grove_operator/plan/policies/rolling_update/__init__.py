"""Rolling updates.

`sequence` gives one set replica the turn. In it, each standalone clique and each group opens its own
`updateProgress`, and only then takes `budget` steps: over its pods (`cliques`) or its replicas (`groups`). Every
step is judged from live pods, so nothing has to be remembered from one to the next.

Under the Coherent strategy the steps are taken for all of them together: `components` measures, `coherent` decides.
"""
