- id: wavecheck-guard
  name: no __hip_atomic_* builtins
  description: Fails on the deprecated HIP atomic builtins, and on their scope constants in the new ones.
  entry: wavecheck guard
  language: golang
  files: (?i)\.(hip|cu|cpp|cc|cxx|c\+\+|c|h|hh|hpp|hxx|h\+\+|cuh|hiph|inl|inc|ipp|tpp|tcc|icc|txx|def|cppm|ixx)(\.in)?$
  require_serial: true
