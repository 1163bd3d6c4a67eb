"""A Unity scene, built in Python. It writes every field that decides whether a thing is drawn."""

import math
from pathlib import Path
from typing import Any

from assets import MATERIAL, PACKAGE, SHADER, Fields, Inline, colour, guid, inline, script, serialized

Vector = tuple[float, float, float]

CLASSES = {
    "GameObject": 1,
    "Transform": 4,
    "Camera": 20,
    "MeshRenderer": 23,
    "OcclusionCullingSettings": 29,
    "MeshFilter": 33,
    "RenderSettings": 104,
    "MonoBehaviour": 114,
    "LightmapSettings": 157,
    "NavMeshSettings": 196,
    "SceneRoots": 1660057539,
}
# Each is 1 across, but the cylinder and capsule are 2 tall. The quad is seen from −z.
MESHES = {"cube": 10202, "cylinder": 10206, "sphere": 10207, "capsule": 10208, "quad": 10210}
BUILT_IN = "0000000000000000e000000000000000"
ML_AGENTS = {
    "BehaviorParameters": "5d1c4e0b1822b495aa52bc52839ecb30",
    "DemonstrationRecorder": "f2902496c0120472b90269f94a0aec7e",
    "VectorSensorComponent": "38b7cc1f5819445aa85e9a9b054552dc",
}
NOTHING = Inline(fileID=0)
SEE_THROUGH = {"_SrcBlend": 5, "_DstBlend": 10, "_ZWrite": 0}  # SrcAlpha, OneMinusSrcAlpha
TRANSPARENT_QUEUE = 3000
DEFAULT_RENDERING_LAYER = 1  # as a mask; under URP, a renderer in no layer is not drawn


class Scene:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.objects: list[tuple[int, int, str, Fields]] = []
        self.materials: dict[Path, str] = {}
        self.roots: list[Inline] = []
        self.add("OcclusionCullingSettings", serializedVersion=2, m_OcclusionCullingData=NOTHING)
        self.add("RenderSettings", serializedVersion=10, m_Fog=0, m_SkyboxMaterial=NOTHING)
        self.add("LightmapSettings", serializedVersion=12, m_LightingDataAsset=NOTHING)
        self.add("NavMeshSettings", serializedVersion=2, m_NavMeshData=NOTHING)

    def add(self, kind: str, **fields: Any) -> Inline:
        self.objects.append((CLASSES[kind], len(self.objects) + 1, kind, fields))
        return Inline(fileID=len(self.objects))

    def material(self, name: str, rgb: str, shading: float = 0.8) -> Inline:
        """A colour of eight digits ends in its opacity, and is blended."""
        path = self.path.parent / "Materials" / f"{name}.mat"
        shader = guid(PACKAGE / "Runtime" / "Resources" / "SteadyhandUnlit.shader")
        blended = len(rgb) == 8
        floats = [
            {key: value} for key, value in {"_Shading": shading, **(SEE_THROUGH if blended else {})}.items()
        ]
        properties = {"m_Floats": floats, "m_Colors": [{"_Color": colour(rgb)}]}
        fields = {
            "serializedVersion": 8,
            "m_Name": name,
            "m_Shader": Inline(fileID=SHADER, guid=shader, type=3),
            "m_CustomRenderQueue": TRANSPARENT_QUEUE if blended else -1,
            "m_SavedProperties": {"serializedVersion": 3, "m_TexEnvs": [], **properties},
        }
        self.materials[path] = serialized([(21, MATERIAL, "Material", fields)])
        return Inline(fileID=MATERIAL, guid=guid(path), type=2)

    def files(self) -> dict[Path, str]:
        roots = CLASSES["SceneRoots"], 2**63 - 1, "SceneRoots", {"m_Roots": self.roots}
        return {self.path: serialized([*self.objects, roots]), **self.materials}


class Node:
    """A GameObject. `turn` is in degrees, as the Inspector shows it."""

    def __init__(
        self,
        parent: "Node | Scene",
        name: str,
        at: Vector = (0, 0, 0),
        size: Vector = (1, 1, 1),
        turn: Vector = (0, 0, 0),
        active: bool = True,
        tag: str = "Untagged",
        layer: int = 0,
    ) -> None:
        self.scene: Scene = parent.scene if isinstance(parent, Node) else parent
        self.components: list[Fields] = []
        self.children: list[Inline] = []
        self.object = self.scene.add(
            "GameObject",
            serializedVersion=6,
            m_Component=self.components,
            m_Layer=layer,
            m_Name=name,
            m_TagString=tag,
            m_IsActive=int(active),
        )
        self.transform: Inline = self.component(
            "Transform",
            serializedVersion=2,
            m_LocalRotation=_quaternion(turn),
            m_LocalPosition=inline("xyz", at),
            m_LocalScale=inline("xyz", size),
            m_Children=self.children,
            m_Father=parent.transform if isinstance(parent, Node) else NOTHING,
        )
        (parent.children if isinstance(parent, Node) else parent.roots).append(self.transform)

    def component(self, kind: str, **fields: Any) -> Inline:
        reference = self.scene.add(kind, m_GameObject=self.object, **fields)
        self.components.append({"component": reference})
        return reference

    def behaviour(self, name: str, **fields: Any) -> Inline:
        """One of ML-Agents' scripts or of the package's, by its class name."""
        known = ML_AGENTS.get(name) or guid(next(PACKAGE.rglob(f"{name}.cs")))
        return self.component("MonoBehaviour", m_Enabled=1, m_Script=script(known), **fields)

    def mesh(self, mesh: str, material: Inline, shown: bool = True) -> Inline:
        """Gives the renderer."""
        self.component("MeshFilter", m_Mesh=Inline(fileID=MESHES[mesh], guid=BUILT_IN, type=0))
        return self.component(
            "MeshRenderer",
            m_Enabled=int(shown),
            m_CastShadows=0,
            m_RenderingLayerMask=DEFAULT_RENDERING_LAYER,
            m_Materials=[material],
        )

    def shape(
        self, name: str, mesh: str, material: Inline, at: Vector, size: Vector, turn: Vector = (0, 0, 0)
    ) -> "Node":
        node = Node(self, name, at, size, turn)
        node.mesh(mesh, material)
        return node

    def disc(self, name: str, material: Inline, radius: float, top: float) -> "Node":
        """It lies on this node's floor."""
        return self.shape(name, "cylinder", material, (0, 0, 0), (2 * radius, top, 2 * radius))

    def fence(
        self, name: str, material: Inline, half_width: float, level: float, section: tuple[float, float]
    ) -> None:
        """Four bars that stand at this level around a square. `section` is their thickness and height."""
        thickness, height = section
        reach, size = half_width + thickness / 2, (2 * (half_width + thickness), height, thickness)
        for x, z in ((0, 1), (1, 0), (0, -1), (-1, 0)):
            self.shape(
                name, "cube", material, (x * reach, level + height / 2, z * reach), size, (0, 90 * x, 0)
            )


def _quaternion(degrees: Vector) -> Inline:
    """Unity turns about z, then x, then y."""
    halves = [math.radians(d) / 2 for d in degrees]
    (sx, sy, sz), (cx, cy, cz) = map(math.sin, halves), map(math.cos, halves)
    x, y = cy * sx * cz + sy * cx * sz, sy * cx * cz - cy * sx * sz
    return inline("xyzw", (x, y, cy * cx * sz - sy * sx * cz, cy * cx * cz + sy * sx * sz))
