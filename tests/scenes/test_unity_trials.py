import json

import pytest

import levelscope
from levelscope.features.projects import levels_of
from levelscope.model.understanding import Source
from tests.scenes.unity_files import File, Project, box, guid_of, ref, yard

GROUNDED = 'Physics2D.OverlapCircle(transform.position + Vector3.down * 0.5f, 0.1f, LayerMask.GetMask("Default"))'
OLD_INPUT = f"""
    public float lift = 1; Rigidbody2D body; int left;
    void Awake() {{ body = GetComponent<Rigidbody2D>(); }}
    void Update() {{
        body.velocity = new Vector2(Input.GetAxis("Horizontal") * 5, body.velocity.y);
        if ({GROUNDED} && body.velocity.y <= 0) left = 2;
        if (Input.GetButtonDown("Jump") && left-- > 0) body.velocity = new Vector2(body.velocity.x, lift);
    }}"""
NEW_INPUT = """
    public float lift; Vector2 stick; bool isDown;
    void OnMove(InputValue value) { stick = value.Get<Vector2>(); }
    void OnHop() { if (isDown) GetComponent<Rigidbody2D>().AddForce(Vector2.up * lift * 2, ForceMode2D.Impulse); }
    void OnCollisionEnter2D(Collision2D other) { isDown = other.contacts[0].normal.y > 0.5f; }
    void OnCollisionExit2D(Collision2D other) { isDown = false; }
    void FixedUpdate() { GetComponent<Rigidbody2D>().linearVelocityX = stick.x * 5; }"""
CONTROLLER = """
    public float lift; public CharacterController own; Vector3 fall;
    void Update() {
        if (own.isGrounded) fall.y = Keyboard.current.spaceKey.wasPressedThisFrame ? lift : -1;
        fall += Physics.gravity * Time.deltaTime;
        own.Move((transform.forward * Input.GetAxis("Vertical") * 5 + fall) * Time.deltaTime);
    }"""
LEAVES = """
    void OnTriggerEnter2D(Collider2D other) { if (other.CompareTag("Player") && Coin.taken >= 2) StartCoroutine(Go()); }
    IEnumerator Go() {
        yield return new WaitForSeconds(1);
        SceneManager.LoadScene("Level2");
    }"""
COIN = "public static int taken; void OnTriggerEnter2D(Collider2D other) { taken++; Destroy(gameObject); }"


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "game")
    project.settings("TagManager", layers=["Default"])
    return project


def flat_scene(project, source, *more):
    scene, script = File(), project.script("Hopper", source, lift=5)
    body = "Rigidbody2D", {"m_Mass": 2}
    scene.thing("Fox", body, box(0.5, 1), script, *more, at=(0, 0.5, 0), m_TagString="Player")
    scene.thing("Ledge", box(40, 1), at=(0, -0.5, 0))
    return scene


def opened(project, scene):
    return levelscope.load(project.asset("Level1.unity", scene))


def learned(level):
    return {fact.subject: fact.says for fact in level.understanding.facts if fact.source is Source.TRIAL}


def test_a_rigidbody_with_the_old_input_and_a_serialized_field(project):
    body = opened(project, flat_scene(project, OLD_INPUT)).body
    assert body.jump_height == pytest.approx(1.225, abs=0.01) and body.air_jumps == 1
    assert body.speed == pytest.approx(5, rel=0.05)


def test_an_impulse_with_the_input_system_and_collision_messages(project):
    bindings = [{"action": "Hop", "path": "<Keyboard>/z"}]
    bindings += [{"action": "Move", "path": "<Keyboard>/d", "isPartOfComposite": True}]
    project.asset("Keys.inputactions", json.dumps({"maps": [{"actions": [], "bindings": bindings}]}))
    player_input = "MonoBehaviour", {"m_Actions": ref(1, guid_of("Keys.inputactions")), "m_ActionEvents": []}
    body = opened(project, flat_scene(project, NEW_INPUT, player_input)).body
    assert body.jump_height == pytest.approx(1.225, abs=0.01) and not body.air_jumps


def test_a_character_controller_that_integrates_its_own_gravity(project):
    scene, script = File(), project.script("Hopper", CONTROLLER, lift=5, own=ref(3))
    scene.thing("Hero", ("CharacterController", {"m_Height": 2}), script, at=(0, 1, 0))
    scene.thing("Floor", box(20, 1, 20), at=(0, -0.5, 0))
    assert opened(project, scene).body.jump_height == pytest.approx(1.225, abs=0.01)


def test_an_end_with_no_name_waits_in_a_coroutine_and_needs_its_pickups(project):
    scene = flat_scene(project, OLD_INPUT)
    scene.thing("Cube", box(1, 1, trigger=1), project.script("Leaves", LEAVES), at=(9, 0.5, 0))
    scene.thing("Goal", box(1, 1, trigger=1), at=(3, 0.5, 0))
    for x in (-9, -5):
        scene.thing("Coin", box(1, 1, trigger=1), project.script("Coin", COIN), at=(x, 0.5, 0))
    route = levelscope.access(opened(project, scene)).to_json()["route"]
    assert [step["name"] for step in route if step["action"] in ("take", "finish")] == ["Coin", "Coin", "Cube"]


@pytest.mark.parametrize(
    ("name", "does", "expected"),
    [
        ("Fog", "SceneManager.LoadScene(SceneManager.GetActiveScene().name);", "deadly"),
        ("Pad", "other.attachedRigidbody.velocity = Vector2.up * 12;", "spring"),
        ("Well", "other.transform.position = new Vector3(-15, 1, 0);", "teleport"),
        ("DeathTrigger", 'SceneManager.LoadScene("Ending");', None),
    ],
)
def test_what_a_touch_does(project, name, does, expected):
    scene, source = flat_scene(project, OLD_INPUT), f"void OnTriggerEnter2D(Collider2D other) {{ {does} }}"
    scene.thing("Thing", box(1, 1, trigger=1), project.script(name, source), at=(9, 0.5, 0))
    assert learned(opened(project, scene)).get("Thing") == expected


def test_each_generic_singleton_has_its_own_instance_and_a_component_may_be_tried_for(project):
    keeps = "public static T One; void Awake() { if (One != null) Destroy(gameObject); else One = this as T; }"
    project.asset("Single.cs", f"public class Single<T> : MonoBehaviour {{ {keeps} }}")
    scene = flat_scene(project, OLD_INPUT)
    for name, members in (("Sounds", ""), ("Stages", 'public void Go() { SceneManager.LoadScene("Level2"); }')):
        scene.thing(name, project.script(name))
        project.asset(f"{name}.cs", f"public class {name} : Single<{name}> {{ {members} }}")
    leaves = "void OnTriggerEnter2D(Collider2D other) { if (other.TryGetComponent(out Hopper fox)) Stages.One.Go(); }"
    scene.thing("Cube", box(1, 1, trigger=1), project.script("Leaves", leaves), at=(9, 0.5, 0))
    assert learned(opened(project, scene))["Cube"] == "end"


def test_a_player_who_is_steered_both_ways_is_seen_from_above_whatever_the_gravity(project):
    steers = 'void Update() { GetComponent<Rigidbody2D>().MovePosition(Vector2.up * Input.GetAxis("Vertical")); }'
    assert opened(project, flat_scene(project, steers)).axes.view == "above"


def test_the_last_goal_may_load_game_over(project):
    scene, source = flat_scene(project, OLD_INPUT), 'void OnTriggerEnter2D() { SceneManager.LoadScene("GameOver"); }'
    scene.thing("Goal", box(1, 1, trigger=1), project.script("Leaves", source), at=(9, 0.5, 0))
    assert opened(project, scene).end == (9, 0.5, 0)


def test_a_project_lists_the_scenes_that_are_played(project):
    for name in ("Cave", "Attic", "Main Menu"):
        project.asset(f"{name}.unity", flat_scene(project, ""))
    project.asset("Gallery.unity", yard())
    assert [file.stem for file, _ in levels_of(project.root)] == ["Attic", "Cave"]


def test_a_script_that_never_ends_is_cut_short(project):
    level = opened(project, flat_scene(project, "void Start() { while (true) {} }"))
    assert any("cut short" in remark for remark in level.remarks) and level.body.physics.jump == "unknown"
