"""Files and frames to typed columns, and results back to files.

`sources` opens anything as a `table.Table` of raw cells, with `layout` to find the data in a text
file or a sheet. `training` decides what each column means, and `scoring` reads each as a model
already says. Both read cells with `columns`.
"""
