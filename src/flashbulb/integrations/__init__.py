"""Memory for a chat: a brief before the model, and the turn kept after it.

    conversation = Conversation(memory)
    turn = await conversation.before(messages, person="ada")
    reply = await model(turn.messages)
    await turn.after(reply)

The modules `langchain`, `pydantic_ai`, `pipecat` and `livekit` do this inside those frameworks.
"""

from flashbulb.integrations.conversation import Conversation, Turn

__all__ = ["Conversation", "Turn"]
