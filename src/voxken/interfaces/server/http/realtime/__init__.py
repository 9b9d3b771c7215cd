"""`/v1/realtime`: live turns over a WebSocket, as OpenAI's Realtime transcription events."""
