name: relocus
# The same as the name: napari titles a dock with one from its menus and the other from code, and
# would open it twice if they differed.
display_name: relocus
visibility: public
categories: [Measurement, Visualization]
contributions:
  commands:
    - id: relocus.workspace
      title: Relocus
      python_name: relocus.widgets.workspace:Workspace
    - id: relocus.tracks
      title: Tracks
      python_name: relocus.widgets.tracks:TracksDock
    - id: relocus.contacts
      title: Contacts
      python_name: relocus.widgets.contacts:ContactsDock
    - id: relocus.cohort
      title: Cohort
      python_name: relocus.widgets.cohort:CohortPanel
    - id: relocus.export
      title: Export
      python_name: relocus.widgets.export:ExportPanel
    - id: relocus.reconstruct
      title: Reconstruct
      python_name: relocus.widgets.reconstruct:ReconstructPanel
    - id: relocus.rotate
      title: Rotate
      python_name: relocus.widgets.rotate:RotatePanel
    - id: relocus.find_regions
      title: Find regions
      python_name: relocus.widgets.find_regions:FindRegionsPanel
    - id: relocus.peaks
      title: Wavelet peaks
      python_name: relocus.widgets.peaks:PeaksPanel
    - id: relocus.marks
      title: Marks and genes
      python_name: relocus.widgets.marks:MarksPanel
    - id: relocus.fish
      title: Compare with FISH
      python_name: relocus.widgets.fish:FishPanel
    - id: relocus.figure
      title: Figure
      python_name: relocus.widgets.figure:FigurePanel
    - id: relocus.measure
      title: Measure
      python_name: relocus.widgets.measure:MeasurePanel
    - id: relocus.gather
      title: Gather
      python_name: relocus.widgets.gather:GatherPanel
    - id: relocus.study
      title: Study
      python_name: relocus.widgets.study:StudyPanel
    - id: relocus.paths
      title: Paths
      python_name: relocus.widgets.paths:PathsDock
    - id: relocus.nucleus
      title: Nucleus
      python_name: relocus.widgets.nucleus.panel:NucleusPanel
    - id: relocus.genome
      title: Genome
      python_name: relocus.widgets.nucleus.genome:GenomeDock
    - id: relocus.sample_nucleus
      title: Open the simulated nucleus
      python_name: relocus.scene.files:open_sample_nucleus
    - id: relocus.restore
      title: Lay out the Relocus workspace
      python_name: relocus.scene.actions:restore_workspace
    - id: relocus.side_by_side
      title: Overlaid or side by side
      python_name: relocus.scene.actions:toggle_side_by_side
    - id: relocus.arrows
      title: Arrows of the regions
      python_name: relocus.scene.actions:toggle_arrows
    - id: relocus.tube
      title: Beads or tube
      python_name: relocus.scene.actions:toggle_tube
    - id: relocus.read_result
      title: Open a Relocus result
      python_name: relocus.scene.files:result_reader
    - id: relocus.read_map
      title: Open a Hi-C map or a structure
      python_name: relocus.scene.files:map_reader
    - id: relocus.write_result
      title: Save a Relocus result
      python_name: relocus.scene.files:write_result
    - id: relocus.sample
      title: Open the simulated sample
      python_name: relocus.scene.files:open_sample
    - id: relocus.time_course
      title: Open the simulated time course
      python_name: relocus.scene.files:open_time_course
  widgets:
    - {command: relocus.workspace, display_name: Relocus, default_dock_area: top}
    - {command: relocus.reconstruct, display_name: Reconstruct, tabify: true}
    - {command: relocus.rotate, display_name: Rotate, tabify: true}
    - {command: relocus.find_regions, display_name: Find regions, tabify: true}
    - {command: relocus.peaks, display_name: Wavelet peaks, tabify: true}
    - {command: relocus.marks, display_name: Marks and genes, tabify: true}
    - {command: relocus.fish, display_name: Compare with FISH, tabify: true}
    - {command: relocus.figure, display_name: Figure, tabify: true}
    - {command: relocus.measure, display_name: Measure, tabify: true}
    - {command: relocus.gather, display_name: Gather, tabify: true}
    - {command: relocus.study, display_name: Study, tabify: true}
    - {command: relocus.paths, display_name: Paths, tabify: true}
    - {command: relocus.cohort, display_name: Cohort, tabify: true}
    - {command: relocus.nucleus, display_name: Nucleus, tabify: true}
    - {command: relocus.export, display_name: Export, tabify: true}
    - {command: relocus.tracks, display_name: Tracks, default_dock_area: bottom, tabify: true}
    - {command: relocus.contacts, display_name: Contacts, default_dock_area: bottom, tabify: true}
    - {command: relocus.genome, display_name: Genome, default_dock_area: bottom, tabify: true}
  menus:
    napari/file/io_utilities:
      - command: relocus.export
      - command: relocus.gather
    napari/layers/annotate:
      - command: relocus.marks
    napari/layers/register:
      - command: relocus.reconstruct
      - command: relocus.study
      - command: relocus.nucleus
    napari/layers/transform:
      - command: relocus.rotate
    napari/layers/measure:
      - command: relocus.find_regions
      - command: relocus.measure
      - command: relocus.peaks
      - command: relocus.fish
      - command: relocus.cohort
    napari/layers/visualize:
      - command: relocus.restore
      - command: relocus.figure
      - command: relocus.paths
      - command: relocus.tracks
      - command: relocus.contacts
      - command: relocus.genome
      - command: relocus.side_by_side
      - command: relocus.arrows
      - command: relocus.tube
  readers:
    - {command: relocus.read_result, filename_patterns: ["*.relocus"]}
    - command: relocus.read_map
      # Not .csv, which is napari's. The last four rows are taken only if they hold a map or a structure.
      filename_patterns: [
        "*.cool", "*.mcool", "*.scool", "*.hic", "*.g3d",
        "*.matrix", "*.homer", "*.rawobserved", "*.3dg", "*.n3d", "*.cmm", "*.xyz",
        "*.matrix.gz", "*.homer.gz", "*.rawobserved.gz", "*.3dg.gz", "*.n3d.gz", "*.cmm.gz", "*.xyz.gz",
        "*.matrix.bgz", "*.homer.bgz", "*.rawobserved.bgz", "*.3dg.bgz",
        "*.pdb", "*.ent", "*.cif", "*.mmcif",
        "*.pdb.gz", "*.ent.gz", "*.cif.gz", "*.mmcif.gz",
        "*.h5",
        "*.txt", "*.tsv", "*.bed", "*.bedpe",
        "*.txt.gz", "*.tsv.gz", "*.bed.gz", "*.bedpe.gz",
        "*.txt.bgz", "*.tsv.bgz", "*.bed.bgz", "*.bedpe.bgz",
      ]
  writers:
    - command: relocus.write_result
      display_name: Relocus result
      filename_extensions: [.relocus]
      layer_types: ["points*", "vectors*", "shapes*", "surface*"]
  sample_data:
    - command: relocus.sample
      key: simulated
      display_name: Simulated chromosome with two planted moves
    - command: relocus.time_course
      key: time_course
      display_name: Simulated time course with an early, a late and a transient move
    - command: relocus.sample_nucleus
      key: simulated_nucleus
      display_name: Simulated nucleus with a move inward and one outward
