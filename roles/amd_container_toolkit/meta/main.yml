description: AMD's container toolkit
