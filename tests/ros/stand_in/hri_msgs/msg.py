"""hri_msgs is in no package index. Here its fields travel in real messages of other names."""

from sensor_msgs.msg import BatteryState, JointState


def _with_fields(carrier, **fields):
    for name, held_in in fields.items():
        setattr(carrier, name, getattr(carrier, held_in))
    return carrier


IdsList = _with_fields(JointState, ids="name")
LiveSpeech = _with_fields(BatteryState, incremental="location", final="serial_number")
Expression = _with_fields(
    BatteryState, expression="location", valence="voltage", arousal="current", confidence="charge"
)
