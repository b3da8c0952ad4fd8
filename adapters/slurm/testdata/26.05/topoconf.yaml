%YAML 1.1
---
- topology: ib
  cluster_default: true
  block: {}
  flat: {}
  ring: {}
  torus3d: {}
  tree:
    switches:
    - switch: spine
      children: rack[1-2]
      nodes:
    - switch: rack1
      children:
      nodes: r1n[1-4]
    - switch: rack2
      children:
      nodes: r2n[1-4]
- topology: nvl
  cluster_default: false
  block:
    block_sizes:
    - 2
    - 4
    blocks:
    - block: b1
      nodes: r1n[1-2]
    - block: b2
      nodes: r1n[3-4]
    - block: b3
      nodes: r2n[1-2]
    - block: b4
      nodes: r2n[3-4]
  flat: {}
  ring: {}
  torus3d: {}
  tree: {}
- topology: loop
  cluster_default: false
  block: {}
  flat: {}
  ring:
    rings:
    - ring: ring1
      nodes: r1n[1,3,2,4]
    - ring: ring2
      nodes: r2n[1-4]
  torus3d: {}
  tree: {}
- topology: cube
  cluster_default: false
  block: {}
  flat: {}
  ring: {}
  torus3d:
    toruses:
    - name: pod
      nodes:
      dims:
        x: 2
        y: 2
        z: 2
      placements:
      - dims:
          x: 2
          y: 1
          z: 1
        anchor_seed:
          x: 0
          y: 0
          z: 0
        anchor_spacing:
          x: 2
          y: 1
          z: 1
      regions:
      - anchor:
          x: 0
          y: 0
          z: 0
        dims:
          x: 2
          y: 1
          z: 2
        nodes: r1n[1-2],r2n[1-2]
      - anchor:
          x: 0
          y: 1
          z: 0
        dims:
          x: 1
          y: 1
          z: 2
        nodes: r1n3,r2n3
      - anchor:
          x: 1
          y: 1
          z: 1
        dims:
          x: 1
          y: 1
          z: 1
        nodes: r2n4
  tree: {}
- topology: none
  cluster_default: false
  block: {}
  flat: true
  ring: {}
  torus3d: {}
  tree: {}
...
