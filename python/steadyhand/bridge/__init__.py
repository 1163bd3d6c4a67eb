"""ML-Agents' formats: .demo files, the ONNX contract and the wire protocol."""
